// RUN: castopt --pass='promote-floats{ops=all}' %s | FileCheck %s
// mlir-opt reads a dialect that it lacks only in generic form, so the new casts are in that form too.

// CHECK-LABEL: @stablehlo
// CHECK-NEXT: "stablehlo.convert"(%x) : (tensor<4xf16>) -> tensor<4xf32>
func.func @stablehlo(%x: tensor<4xf16>) -> tensor<4xf16> {
  %y = "stablehlo.exponential"(%x) : (tensor<4xf16>) -> tensor<4xf16>
  return %y : tensor<4xf16>
}

// CHECK-LABEL: @torch
// CHECK: "torch.constant.int"() <{value = 6}> : () -> !torch.int
// CHECK: "torch.aten.to.dtype"(%x,
// CHECK-NOT: f16>) ->
// CHECK: "torch.aten.tanh"
func.func @torch(%x: !torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f16> {
  %y = "torch.aten.exp"(%x) : (!torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f16>
  %z = "torch.aten.tanh"(%y) : (!torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f16>
  return %z : !torch.vtensor<[4],f16>
}

// CHECK-LABEL: @imported
// CHECK-NEXT: "torch.operator"(%x) <{name = "onnx.Cast"}> {torch.onnx.to = 1 : si64}
func.func @imported(%x: !torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f16> {
  %y = "torch.operator"(%x) <{name = "onnx.Exp"}> : (!torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f16>
  return %y : !torch.vtensor<[4],f16>
}

// A converter leaves a cast from f16 to f16 where the model had one to f32. Only a protected one keeps the rounding.
// CHECK-LABEL: @identity
// CHECK: %[[EXP:[^ ]*]] = "onnx.Exp"
// CHECK-NEXT: "onnx.Sqrt"(%[[EXP]])
// CHECK: castopt.keep
func.func @identity(%x: tensor<4xf16>) -> tensor<4xf16> {
  %a = "onnx.Exp"(%x) : (tensor<4xf16>) -> tensor<4xf16>
  %b = "onnx.Cast"(%a) {to = f16} : (tensor<4xf16>) -> tensor<4xf16>
  %c = "onnx.Sqrt"(%b) : (tensor<4xf16>) -> tensor<4xf16>
  %d = "onnx.Cast"(%c) {to = f16, castopt.keep} : (tensor<4xf16>) -> tensor<4xf16>
  return %d : tensor<4xf16>
}
