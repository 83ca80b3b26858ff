// RUN: castopt --pass=remove-redundant-casts %s -o %t
// RUN: FileCheck --check-prefix=ROUNDED %s < %t || FileCheck --check-prefix=WIDE %s < %t
// A softmax subtracts the row's maximum so that no exponent is above zero. That holds only if the maximum and the
// subtraction see the same scores: both rounded, or both wide.
// Witness: the score 65536 + 200 rounds to 65536. Wide score less rounded maximum is 200, and exp gives inf, not 1.

// ROUNDED: %[[S:[^ ]+]] = stablehlo.convert {{.*}}(tensor<1x2xbf16>) -> tensor<1x2xf32>
// ROUNDED: stablehlo.subtract %[[S]],

// WIDE-NOT: -> tensor<1x2xbf16>
// WIDE: stablehlo.reduce{{.*}}(tensor<1x2xf32>, tensor<f32>) -> tensor<1xf32>
// WIDE-NOT: bf16
func.func @shifted_exponentials(%query: tensor<1x3xbf16>, %keys: tensor<3x2xbf16>) -> tensor<1x2xf32> {
  %lowest = stablehlo.constant dense<0xFF80> : tensor<bf16>
  %scores = stablehlo.dot %query, %keys : (tensor<1x3xbf16>, tensor<3x2xbf16>) -> tensor<1x2xbf16>
  %peak = stablehlo.reduce(%scores init: %lowest) applies stablehlo.maximum across dimensions = [1] : (tensor<1x2xbf16>, tensor<bf16>) -> tensor<1xbf16>
  %wide_peak = stablehlo.convert %peak : (tensor<1xbf16>) -> tensor<1xf32>
  %peaks = stablehlo.broadcast_in_dim %wide_peak, dims = [0] : (tensor<1xf32>) -> tensor<1x2xf32>
  %wide_scores = stablehlo.convert %scores : (tensor<1x2xbf16>) -> tensor<1x2xf32>
  %shifted = stablehlo.subtract %wide_scores, %peaks : tensor<1x2xf32>
  %weights = stablehlo.exponential %shifted : tensor<1x2xf32>
  return %weights : tensor<1x2xf32>
}
