// RUN: castopt --pass='promote-floats{ops=all}' --split-input-file %s | FileCheck %s
// Where a cast must be added, it goes where it converts the fewest elements.

// The narrow result is a slice of the wide one, so only that slice is narrowed.
// CHECK-LABEL: @exit_after_a_slice
// CHECK: %[[ROW:.*]] = stablehlo.slice {{.*}} -> tensor<1x8xf32>
// CHECK: stablehlo.convert %[[ROW]] : (tensor<1x8xf32>) -> tensor<1x8xf16>
func.func @exit_after_a_slice(%x: tensor<64x8xf16>) -> (tensor<64x8xf32>, tensor<1x8xf16>) {
  %dot = stablehlo.add %x, %x {castopt.wide} : tensor<64x8xf16>
  %wide = stablehlo.convert %dot : (tensor<64x8xf16>) -> tensor<64x8xf32>
  %row = stablehlo.slice %dot [0:1, 0:8] : (tensor<64x8xf16>) -> tensor<1x8xf16>
  return %wide, %row : tensor<64x8xf32>, tensor<1x8xf16>
}

// -----

// The narrow result is a broadcast of the wide one, so it is narrowed first.
// CHECK-LABEL: @exit_before_a_broadcast
// CHECK: %[[ROW:.*]] = stablehlo.convert {{.*}} -> tensor<8xf16>
// CHECK: stablehlo.broadcast_in_dim %[[ROW]]
func.func @exit_before_a_broadcast(%x: tensor<8xf16>) -> (tensor<8xf32>, tensor<64x8xf16>) {
  %sum = stablehlo.add %x, %x {castopt.wide} : tensor<8xf16>
  %wide = stablehlo.convert %sum : (tensor<8xf16>) -> tensor<8xf32>
  %rows = stablehlo.broadcast_in_dim %sum, dims = [1] : (tensor<8xf16>) -> tensor<64x8xf16>
  return %wide, %rows : tensor<8xf32>, tensor<64x8xf16>
}
