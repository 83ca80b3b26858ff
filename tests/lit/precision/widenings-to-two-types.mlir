// RUN: castopt --pass=remove-redundant-casts --disable-rule=narrow-comparison %s | FileCheck %s
// The maximum would be rounded to f32 and the elements not at all, so that none would equal it.

// CHECK: stablehlo.convert %t : (tensor<4xf16>) -> tensor<4xf64>
// CHECK: stablehlo.compare
func.func @f(%x: tensor<4xf64>) -> tensor<4xi1> {
  %t = stablehlo.convert %x : (tensor<4xf64>) -> tensor<4xf16>
  %lo = stablehlo.constant dense<0xFC00> : tensor<f16>
  %m = stablehlo.reduce(%t init: %lo) applies stablehlo.maximum across dimensions = [0] : (tensor<4xf16>, tensor<f16>) -> tensor<f16>
  %m32 = stablehlo.convert %m : (tensor<f16>) -> tensor<f32>
  %b = stablehlo.broadcast_in_dim %m32, dims = [] : (tensor<f32>) -> tensor<4xf32>
  %one = stablehlo.constant dense<1.0> : tensor<4xf32>
  %s = stablehlo.multiply %b, %one : tensor<4xf32>
  %b64 = stablehlo.convert %s : (tensor<4xf32>) -> tensor<4xf64>
  %e = stablehlo.convert %t : (tensor<4xf16>) -> tensor<4xf64>
  %c = stablehlo.compare EQ, %e, %b64 : (tensor<4xf64>, tensor<4xf64>) -> tensor<4xi1>
  return %c : tensor<4xi1>
}
