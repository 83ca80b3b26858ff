// RUN: castopt --pass='remove-redundant-casts{sums=true}' --split-input-file %s | FileCheck %s

// With sums=true the real sum, of 4096 elements, is a reduce of the widened input. Nothing after it is narrow.

// CHECK: @bias_gradient_sum_widened_on_request(
// CHECK-NOT: stablehlo.dot
// CHECK: %[[W:[^ ]+]] = stablehlo.convert {{.*}} -> tensor<8x512x64xf32>
// CHECK-NOT: stablehlo.dot
// CHECK: stablehlo.reduce(%[[W]] {{.*}}(tensor<8x512x64xf32>, tensor<f32>) -> tensor<64xf32>
// CHECK-NOT: {{bf16|stablehlo.dot}}
func.func @bias_gradient_sum_widened_on_request(%gradient: tensor<8x512x64xbf16>) -> tensor<64xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %total = stablehlo.reduce(%gradient init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<8x512x64xbf16>, tensor<bf16>) -> tensor<64xbf16>
  %kept = stablehlo.reshape %total : (tensor<64xbf16>) -> tensor<1x1x64xbf16>
  %same = stablehlo.reduce(%kept init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x1x64xbf16>, tensor<bf16>) -> tensor<64xbf16>
  %wide = stablehlo.convert %same : (tensor<64xbf16>) -> tensor<64xf32>
  return %wide : tensor<64xf32>
}
