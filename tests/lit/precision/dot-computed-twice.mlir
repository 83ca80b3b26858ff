// RUN: castopt --pass='remove-redundant-casts{target=any}' --explain %s -o /dev/null 2>&1 | FileCheck %s
// A dot that is computed again is another version of itself, and must still equal it.

// CHECK: kept stablehlo.convert {{.*}}'stablehlo.compare' relies on the rounding
func.func @whole(%x: tensor<8x8xbf16>) -> tensor<8x8xi1> {
  %dot = stablehlo.dot %x, %x : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xbf16>
  %wide = stablehlo.convert %dot : (tensor<8x8xbf16>) -> tensor<8x8xf32>
  %again = stablehlo.dot %x, %x : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xbf16>
  %other = "test.widen"(%again) : (tensor<8x8xbf16>) -> tensor<8x8xf32>
  %same = stablehlo.compare EQ, %wide, %other : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xi1>
  return %same : tensor<8x8xi1>
}

// CHECK: kept stablehlo.convert {{.*}}'stablehlo.compare' relies on the rounding
func.func @sliced(%x: tensor<1024x1024xbf16>) -> tensor<1x8xi1> {
  %dot = stablehlo.dot %x, %x : (tensor<1024x1024xbf16>, tensor<1024x1024xbf16>) -> tensor<1024x1024xbf16>
  %part = stablehlo.slice %dot [3:4, 0:8] : (tensor<1024x1024xbf16>) -> tensor<1x8xbf16>
  %wide = stablehlo.convert %part : (tensor<1x8xbf16>) -> tensor<1x8xf32>
  %again = stablehlo.dot %x, %x : (tensor<1024x1024xbf16>, tensor<1024x1024xbf16>) -> tensor<1024x1024xbf16>
  %other = "test.widen_part"(%again) : (tensor<1024x1024xbf16>) -> tensor<1x8xf32>
  %same = stablehlo.compare EQ, %wide, %other : (tensor<1x8xf32>, tensor<1x8xf32>) -> tensor<1x8xi1>
  return %same : tensor<1x8xi1>
}
