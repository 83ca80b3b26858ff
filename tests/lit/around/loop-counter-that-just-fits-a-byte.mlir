// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// The upper bound is not reached, so the counter is at most 127 and the trip through i8 changes nothing.

// GONE-NOT: arith.index_cast
// CHECK-LABEL: @loop_counter_that_just_fits_a_byte{{[(]}}
// CHECK: scf.for %[[I:[a-z_0-9]+]] =
// CHECK: memref.store {{.*}}{{\[}}%[[I]]]
func.func @loop_counter_that_just_fits_a_byte(%table: memref<?xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 128 : index
  scf.for %i = %c0 to %end step %c1 {
    %byte = arith.index_cast %i : index to i8
    %slot = arith.index_cast %byte : i8 to index
    memref.store %value, %table[%slot] : memref<?xf32>
  }
  return
}
