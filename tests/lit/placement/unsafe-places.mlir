// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass='canonicalize{target=any}' %s | FileCheck --check-prefix=ANY %s

// IREE compiles this slice of f32, and not the one of f4E2M1FN.
// CHECK-LABEL: @packed_elements
// CHECK: stablehlo.slice {{.*}} -> tensor<64xf32>
// ANY: stablehlo.slice {{.*}} -> tensor<64xf4E2M1FN>
func.func @packed_elements(%x: tensor<256xf4E2M1FN>) -> tensor<64xf32> {
  %wide = stablehlo.convert %x : (tensor<256xf4E2M1FN>) -> tensor<256xf32>
  %part = stablehlo.slice %wide [1:129:2] : (tensor<256xf32>) -> tensor<64xf32>
  return %part : tensor<64xf32>
}

// TOSA has no tensors without elements.
// CHECK-LABEL: @empty_slice
// CHECK-NEXT: tosa.cast %x
func.func @empty_slice(%x: tensor<4xf16>) -> tensor<0xf32> {
  %wide = tosa.cast %x : (tensor<4xf16>) -> tensor<4xf32>
  %none = tensor.extract_slice %wide[0] [0] [1] : tensor<4xf32> to tensor<0xf32>
  return %none : tensor<0xf32>
}
