// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// The generic has 40 iterations, so its position fits i32, and goes to i64 in one cast.

// GONE-NOT: {{[^_]}}i32
// CHECK-LABEL: @position_in_a_generic_through_i32{{[(]}}
// CHECK: %[[I:[a-z_0-9]+]] = linalg.index 0
// CHECK: %[[W:[a-z_0-9]+]] = arith.index_cast{{(ui)?}} %[[I]] : index to i64
// CHECK: linalg.yield %[[W]] :
func.func @position_in_a_generic_through_i32(%room: tensor<40xi64>) -> tensor<40xi64> {
  %positions = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%room : tensor<40xi64>) {
  ^bb0(%unused: i64):
    %i = linalg.index 0 : index
    %word = arith.index_cast %i : index to i32
    %long = arith.extsi %word : i32 to i64
    linalg.yield %long : i64
  } -> tensor<40xi64>
  return %positions : tensor<40xi64>
}
