// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// A thread id is small and not negative, so the trip through i32 changes nothing.

// GONE-NOT: arith.index_cast
// CHECK-LABEL: @thread_id_through_i32{{[(]}}
// CHECK: %[[T:[a-z_0-9]+]] = gpu.thread_id
// CHECK: return %[[T]] :
func.func @thread_id_through_i32() -> index {
  %thread = gpu.thread_id x upper_bound 256
  %word = arith.index_cast %thread : index to i32
  %lane = arith.index_cast %word : i32 to index
  return %lane : index
}
