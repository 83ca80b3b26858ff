// RUN: castopt --pass=canonicalize %s | FileCheck %s
// The matmul sign-extends its narrow weights, so it cannot also take the unsigned pixels narrow.
// Witness: one product of the bytes 0xC8 and 0xFF is -200; all signed gives 56, all unsigned 51000.

// CHECK-LABEL: @zero_extension_before_a_signed_matmul{{[(]}}
// CHECK: %[[W:[a-z_0-9]+]] = arith.extui
// CHECK: linalg.matmul ins(%[[W]], {{.*}} : tensor<2x3xi32>, tensor<3x4xi8>)
func.func @zero_extension_before_a_signed_matmul(%pixels: tensor<2x3xi8>, %weights: tensor<3x4xi8>, %start: tensor<2x4xi32>) -> tensor<2x4xi32> {
  %wide = arith.extui %pixels : tensor<2x3xi8> to tensor<2x3xi32>
  %sums = linalg.matmul ins(%wide, %weights : tensor<2x3xi32>, tensor<3x4xi8>) outs(%start : tensor<2x4xi32>) -> tensor<2x4xi32>
  return %sums : tensor<2x4xi32>
}
