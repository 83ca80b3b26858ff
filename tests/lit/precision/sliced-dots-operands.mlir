// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s
// RUN: castopt --pass='remove-redundant-casts{target=any}' %s | FileCheck %s --check-prefix=ANY
// The operands of a dot that are not sliced.

// CHECK-LABEL: @integers_to_floats
// CHECK-NEXT: stablehlo.dot %x, %w {{.*}} -> tensor<1024x1024xbf16>
func.func @integers_to_floats(%x: tensor<1024x8xi8>, %w: tensor<8x1024xi8>) -> tensor<3x3xf32> {
  %dot = stablehlo.dot %x, %w : (tensor<1024x8xi8>, tensor<8x1024xi8>) -> tensor<1024x1024xbf16>
  %part = stablehlo.slice %dot [1:4, 1:4] : (tensor<1024x1024xbf16>) -> tensor<3x3xbf16>
  %wide = stablehlo.convert %part : (tensor<3x3xbf16>) -> tensor<3x3xf32>
  return %wide : tensor<3x3xf32>
}

// CHECK-LABEL: @quantized
// CHECK-NEXT: stablehlo.dot_general %x, %w, {{.*}} -> tensor<524288x2xbf16>
func.func @quantized(%x: tensor<524288x8xbf16>, %w: tensor<8x2x!quant.uniform<i8:bf16:1, {0.5, 0.25}>>) -> tensor<3x1xf32> {
  %dot = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<524288x8xbf16>, tensor<8x2x!quant.uniform<i8:bf16:1, {0.5, 0.25}>>) -> tensor<524288x2xbf16>
  %part = stablehlo.slice %dot [1:4, 1:2] : (tensor<524288x2xbf16>) -> tensor<3x1xbf16>
  %wide = stablehlo.convert %part : (tensor<3x1xbf16>) -> tensor<3x1xf32>
  return %wide : tensor<3x1xf32>
}

// CHECK-LABEL: @packed
// CHECK-NEXT: stablehlo.dot %x, %w {{.*}} -> tensor<1024x1024xbf16>
// ANY-LABEL: @packed
// ANY: stablehlo.dot {{.*}} -> tensor<3x3xf32>
func.func @packed(%x: tensor<1024x8xf4E2M1FN>, %w: tensor<8x1024xf4E2M1FN>) -> tensor<3x3xf32> {
  %dot = stablehlo.dot %x, %w : (tensor<1024x8xf4E2M1FN>, tensor<8x1024xf4E2M1FN>) -> tensor<1024x1024xbf16>
  %part = stablehlo.slice %dot [1:4, 1:4] : (tensor<1024x1024xbf16>) -> tensor<3x3xbf16>
  %wide = stablehlo.convert %part : (tensor<3x3xbf16>) -> tensor<3x3xf32>
  return %wide : tensor<3x3xf32>
}
