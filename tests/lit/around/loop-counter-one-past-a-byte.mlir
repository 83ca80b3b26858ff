// RUN: castopt --pass=canonicalize %s | FileCheck %s
// The last iteration does not fit a signed byte.
// Witness: the counter 128 comes back as -128.

// CHECK-LABEL: @loop_counter_one_past_a_byte{{[(]}}
// CHECK: %[[N:[a-z_0-9]+]] = arith.trunci {{.*}} to i8
// CHECK: %[[W:[a-z_0-9]+]] = arith.extsi %[[N]] :
// CHECK: memref.store %[[W]],
func.func @loop_counter_one_past_a_byte(%port: memref<i32>) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %end = arith.constant 129 : i32
  scf.for %i = %c0 to %end step %c1 : i32 {
    %byte = arith.trunci %i : i32 to i8
    %wrapped = arith.extsi %byte : i8 to i32
    memref.store %wrapped, %port[] : memref<i32>
  }
  return
}
