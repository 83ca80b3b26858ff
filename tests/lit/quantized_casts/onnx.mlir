// RUN: castopt --pass=canonicalize --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY --input-file=%t

// Equal constants are as good as one, and a zero point that is left out is 0.
// CHECK-LABEL: @imported
// CHECK-NEXT: torch.operator "onnx.Transpose"(%codes) {{.*}} -> !torch.vtensor<[3,2],ui8>
// CHECK-NEXT: return
func.func @imported(%codes: !torch.vtensor<[2,3],ui8>) -> !torch.vtensor<[3,2],ui8> {
  %scale = torch.operator "onnx.Constant"() {torch.onnx.value = dense<0.25> : tensor<f32>} : () -> !torch.vtensor<[],f32>
  %same = torch.operator "onnx.Constant"() {torch.onnx.value = dense<2.5e-1> : tensor<f32>} : () -> !torch.vtensor<[],f32>
  %zero = torch.operator "onnx.Constant"() {torch.onnx.value = dense<0> : tensor<ui8>} : () -> !torch.vtensor<[],ui8>
  %real = torch.operator "onnx.DequantizeLinear"(%codes, %scale) : (!torch.vtensor<[2,3],ui8>, !torch.vtensor<[],f32>) -> !torch.vtensor<[2,3],f32>
  %moved = torch.operator "onnx.Transpose"(%real) {torch.onnx.perm = [1 : si64, 0 : si64]} : (!torch.vtensor<[2,3],f32>) -> !torch.vtensor<[3,2],f32>
  %again = torch.operator "onnx.QuantizeLinear"(%moved, %same, %zero) : (!torch.vtensor<[3,2],f32>, !torch.vtensor<[],f32>, !torch.vtensor<[],ui8>) -> !torch.vtensor<[3,2],ui8>
  return %again : !torch.vtensor<[3,2],ui8>
}

// -----

// CHECK-LABEL: @channels
// CHECK: %by_column = "onnx.QuantizeLinear"
// CHECK-NEXT: return %codes, %by_column
// WHY: the codes end with another scale or zero point
func.func @channels(%codes: tensor<2x2xi8>) -> (tensor<2x2xi8>, tensor<2x2xi8>) {
  %scales = "onnx.Constant"() {value = dense<[0.25, 0.5]> : tensor<2xf32>} : () -> tensor<2xf32>
  %zeros = "onnx.Constant"() {value = dense<0> : tensor<2xi8>} : () -> tensor<2xi8>
  %real = "onnx.DequantizeLinear"(%codes, %scales, %zeros) {axis = 0 : si64} : (tensor<2x2xi8>, tensor<2xf32>, tensor<2xi8>) -> tensor<2x2xf32>
  %by_row = "onnx.QuantizeLinear"(%real, %scales, %zeros) {axis = 0 : si64} : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xi8>) -> tensor<2x2xi8>
  %by_column = "onnx.QuantizeLinear"(%real, %scales, %zeros) {axis = 1 : si64} : (tensor<2x2xf32>, tensor<2xf32>, tensor<2xi8>) -> tensor<2x2xi8>
  return %by_row, %by_column : tensor<2x2xi8>, tensor<2x2xi8>
}

// -----

// The scale may be zero.
// CHECK-LABEL: @unknown_scale
// CHECK: onnx.QuantizeLinear
// WHY: it is part of the model's quantisation
// WHY: the parameters of the quantisation are not understood
func.func @unknown_scale(%codes: tensor<2xi8>, %scale: tensor<f32>, %zero: tensor<i8>) -> tensor<2xi8> {
  %real = "onnx.DequantizeLinear"(%codes, %scale, %zero) : (tensor<2xi8>, tensor<f32>, tensor<i8>) -> tensor<2xf32>
  %again = "onnx.QuantizeLinear"(%real, %scale, %zero) : (tensor<2xf32>, tensor<f32>, tensor<i8>) -> tensor<2xi8>
  return %again : tensor<2xi8>
}
