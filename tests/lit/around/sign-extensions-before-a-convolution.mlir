// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// A named convolution sign-extends its inputs to the accumulator's type itself, so the two i32 copies are not needed.

// GONE-NOT: arith.extsi
// CHECK-LABEL: @filter_bytes{{[(]}}
// CHECK-SAME: %[[S:[a-z_0-9]+]]:
// CHECK-SAME: %[[T:[a-z_0-9]+]]:
// CHECK: linalg.conv_1d ins(%[[S]], %[[T]] : tensor<10xi8>, tensor<3xi8>)
#each = affine_map<(i) -> (i)>
func.func @filter_bytes(%signal: tensor<10xi8>, %taps: tensor<3xi8>, %start: tensor<8xi32>) -> tensor<8xi32> {
  %room = tensor.empty() : tensor<10xi32>
  %wide_signal = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]} ins(%signal : tensor<10xi8>) outs(%room : tensor<10xi32>) {
  ^bb0(%byte: i8, %unused: i32):
    %word = arith.extsi %byte : i8 to i32
    linalg.yield %word : i32
  } -> tensor<10xi32>
  %wide_taps = arith.extsi %taps : tensor<3xi8> to tensor<3xi32>
  %filtered = linalg.conv_1d ins(%wide_signal, %wide_taps : tensor<10xi32>, tensor<3xi32>) outs(%start : tensor<8xi32>) -> tensor<8xi32>
  return %filtered : tensor<8xi32>
}
