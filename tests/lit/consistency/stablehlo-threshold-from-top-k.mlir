// RUN: castopt --pass=remove-redundant-casts %s -o %t
// RUN: FileCheck --check-prefix=ROUNDED %s < %t || FileCheck --check-prefix=WIDE %s < %t
// Top-k sampling keeps the logits that reach the k-th largest. Both rounded or both wide is right.
// Witness: a second-largest logit of 259 rounds to 260. Wide, it misses its own threshold, and one logit is kept, not two.

// ROUNDED: @best_two(%[[X:[^: ]+]]:
// ROUNDED: stablehlo.convert %[[X]] : {{.*}}bf16
// ROUNDED-NOT: %[[X]]{{[ ,)]}}

// WIDE-NOT: bf16
// WIDE: stablehlo.compare
// WIDE-NOT: bf16
func.func @best_two(%logits: tensor<8xf32>) -> tensor<8xi1> {
  %short = stablehlo.convert %logits : (tensor<8xf32>) -> tensor<8xbf16>
  %values, %places = chlo.top_k(%short, k = 2) : tensor<8xbf16> -> (tensor<2xbf16>, tensor<2xi32>)
  %second = stablehlo.slice %values [1:2] : (tensor<2xbf16>) -> tensor<1xbf16>
  %wide_second = stablehlo.convert %second : (tensor<1xbf16>) -> tensor<1xf32>
  %bar = stablehlo.broadcast_in_dim %wide_second, dims = [0] : (tensor<1xf32>) -> tensor<8xf32>
  %wide_logits = stablehlo.convert %short : (tensor<8xbf16>) -> tensor<8xf32>
  %kept = stablehlo.compare GE, %wide_logits, %bar, FLOAT : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xi1>
  return %kept : tensor<8xi1>
}
