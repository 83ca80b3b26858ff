// passes: remove-redundant-casts
// A bound that cannot be converted must stop the rewrite.

#lo = -1.5 : f16
func.func @f(%a: tensor<1xf32>) -> tensor<1xf32> {
  %x = tosa.cast %a : (tensor<1xf32>) -> tensor<1xf16>
  %s = tosa.clamp %x {min_val = #lo, max_val = 2.0 : f16} : (tensor<1xf16>) -> tensor<1xf16>
  %w = tosa.cast %s : (tensor<1xf16>) -> tensor<1xf32>
  return %w : tensor<1xf32>
}
