// RUN: castopt --pass=remove-redundant-casts --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY --input-file=%t

// CHECK-LABEL: @squares_of_a_norm
// CHECK-NEXT: "onnx.Pow"
// CHECK-NEXT: "onnx.Transpose"(%squares) {{.*}} -> !torch.vtensor<[8,4],f32>
// CHECK-NEXT: "onnx.ReduceMean"(%moved)
// WHY: removed onnx.Cast
func.func @squares_of_a_norm(%x: !torch.vtensor<[4,8],f32>, %two: !torch.vtensor<[],f32>) -> !torch.vtensor<[1,4],f32> {
  %squares = torch.operator "onnx.Pow"(%x, %two) : (!torch.vtensor<[4,8],f32>, !torch.vtensor<[],f32>) -> !torch.vtensor<[4,8],f32>
  %half = torch.operator "onnx.Cast"(%squares) {torch.onnx.to = 10 : si64} : (!torch.vtensor<[4,8],f32>) -> !torch.vtensor<[4,8],f16>
  %moved = torch.operator "onnx.Transpose"(%half) {torch.onnx.perm = [1 : si64, 0 : si64]} : (!torch.vtensor<[4,8],f16>) -> !torch.vtensor<[8,4],f16>
  %wide = torch.operator "onnx.Cast"(%moved) {torch.onnx.to = 1 : si64} : (!torch.vtensor<[8,4],f16>) -> !torch.vtensor<[8,4],f32>
  %mean = torch.operator "onnx.ReduceMean"(%wide) {torch.onnx.axes = [0 : si64]} : (!torch.vtensor<[8,4],f32>) -> !torch.vtensor<[1,4],f32>
  return %mean : !torch.vtensor<[1,4],f32>
}

// -----

// WHY: its operand is computed as f16 by 'onnx.Mystery' (an op that is not understood)
func.func @unknown_operator(%x: !torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f32> {
  %y = torch.operator "onnx.Mystery"(%x) : (!torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f16>
  %wide = torch.operator "onnx.Cast"(%y) {torch.onnx.to = 1 : si64} : (!torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f32>
  return %wide : !torch.vtensor<[4],f32>
}
