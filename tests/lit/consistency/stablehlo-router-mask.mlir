// RUN: castopt --pass=remove-redundant-casts %s -o %t
// RUN: FileCheck --check-prefix=ROUNDED %s < %t || FileCheck --check-prefix=WIDE %s < %t
// A router picks the expert whose logit equals the row's maximum. Both rounded or both wide is right.
// Witness: the top logit 257 rounds to 256. Wide, it does not equal the rounded maximum, and the row picks nothing.

// ROUNDED: @route(%[[X:[^: ]+]]:
// ROUNDED: stablehlo.convert %[[X]] : {{.*}}bf16
// ROUNDED-NOT: %[[X]]{{[ ,)]}}

// WIDE-NOT: bf16
// WIDE: stablehlo.compare
// WIDE-NOT: bf16
func.func @route(%logits: tensor<2x4xf32>) -> tensor<2x4xi1> {
  %lowest = stablehlo.constant dense<0xFF80> : tensor<bf16>
  %short = stablehlo.convert %logits : (tensor<2x4xf32>) -> tensor<2x4xbf16>
  %peak = stablehlo.reduce(%short init: %lowest) applies stablehlo.maximum across dimensions = [1] : (tensor<2x4xbf16>, tensor<bf16>) -> tensor<2xbf16>
  %wide_peak = stablehlo.convert %peak : (tensor<2xbf16>) -> tensor<2xf32>
  %peaks = stablehlo.broadcast_in_dim %wide_peak, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
  %wide_logits = stablehlo.convert %short : (tensor<2x4xbf16>) -> tensor<2x4xf32>
  %chosen = stablehlo.compare EQ, %wide_logits, %peaks, FLOAT : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xi1>
  return %chosen : tensor<2x4xi1>
}
