// RUN: castopt --pass=promote-floats --split-input-file %s | FileCheck %s

// CHECK-LABEL: @imported_norms
// CHECK: stash_type = 1 : si64} {{.*}} -> !torch.vtensor<[4,8],f32>
// CHECK: stash_type = 11 : si64} {{.*}} -> !torch.vtensor<[4,8],f32>
func.func @imported_norms(%x: !torch.vtensor<[4,8],f16>, %w: !torch.vtensor<[8],f16>) -> !torch.vtensor<[4,8],f16> {
  %a = torch.operator "onnx.LayerNormalization"(%x, %w) {torch.onnx.stash_type = 10 : si64} : (!torch.vtensor<[4,8],f16>, !torch.vtensor<[8],f16>) -> !torch.vtensor<[4,8],f16>
  %b = torch.operator "onnx.LayerNormalization"(%a, %w) {torch.onnx.stash_type = 11 : si64} : (!torch.vtensor<[4,8],f16>, !torch.vtensor<[8],f16>) -> !torch.vtensor<[4,8],f16>
  return %b : !torch.vtensor<[4,8],f16>
}

// -----

// CHECK-LABEL: @norm
// CHECK: stash_type = 1 : si64} {{.*}} -> tensor<4x8xf32>
func.func @norm(%x: tensor<4x8xbf16>, %w: tensor<8xbf16>) -> tensor<4x8xbf16> {
  %y = "onnx.RMSNormalization"(%x, %w) {stash_type = 16 : si64} : (tensor<4x8xbf16>, tensor<8xbf16>) -> tensor<4x8xbf16>
  return %y : tensor<4x8xbf16>
}

// -----

// The last pool adds up in f32 already.
// CHECK-LABEL: @pools
// CHECK: acc_type(f32) {{.*}} -> tensor<1x1x1x2xf32>
// CHECK: {acc_type = f32, {{.*}} -> tensor<1x1x1x2xf32>
// CHECK: tosa.avg_pool2d %x, {{.*}} -> tensor<1x1x1x2xf16>
!in = tensor<1x8x8x2xf16>
!zero = tensor<1xf16>
func.func @pools(%x: !in, %z: !zero) -> (tensor<1x1x1x2xf16>, tensor<1x1x1x2xf16>, tensor<1x1x1x2xf16>) {
  %a = tosa.avg_pool2d %x, %z, %z kernel([8, 8]) stride([1, 1]) pad([0, 0, 0, 0]) acc_type(f16) : (!in, !zero, !zero) -> tensor<1x1x1x2xf16>
  %b = tosa.avg_pool2d %x, %z, %z {acc_type = f16, kernel = array<i64: 8, 8>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!in, !zero, !zero) -> tensor<1x1x1x2xf16>
  %c = tosa.avg_pool2d %x, %z, %z kernel([8, 8]) stride([1, 1]) pad([0, 0, 0, 0]) acc_type(f32) : (!in, !zero, !zero) -> tensor<1x1x1x2xf16>
  return %a, %b, %c : tensor<1x1x1x2xf16>, tensor<1x1x1x2xf16>, tensor<1x1x1x2xf16>
}

// -----

// TOSA 1.0 has no convolution from f8 to f32.
// CHECK-LABEL: @eight_bit_convolution
// CHECK-NOT: f32
func.func @eight_bit_convolution(%x: tensor<1x4x4x2xf8E4M3FN>, %w: tensor<2x1x1x2xf8E4M3FN>, %b: tensor<2xf16>, %z: tensor<1xf8E4M3FN>) -> tensor<1x4x4x2xf16> {
  %y = tosa.conv2d %x, %w, %b, %z, %z pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1]) acc_type(f16) : (tensor<1x4x4x2xf8E4M3FN>, tensor<2x1x1x2xf8E4M3FN>, tensor<2xf16>, tensor<1xf8E4M3FN>, tensor<1xf8E4M3FN>) -> tensor<1x4x4x2xf16>
  return %y : tensor<1x4x4x2xf16>
}
