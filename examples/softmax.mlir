// A mixed-precision kernel: the scores are rounded to f16, reshaped, and widened again for the exponential.
func.func @softmax_numerator(%scores: tensor<16xf32>) -> tensor<4x4xf32> {
  %half = arith.truncf %scores : tensor<16xf32> to tensor<16xf16>
  %rows = tensor.expand_shape %half [[0, 1]] output_shape [4, 4] : tensor<16xf16> into tensor<4x4xf16>
  %wide = arith.extf %rows : tensor<4x4xf16> to tensor<4x4xf32>
  %exp = math.exp %wide : tensor<4x4xf32>
  return %exp : tensor<4x4xf32>
}
// CHECK-NOT: f16
// CHECK: math.exp
