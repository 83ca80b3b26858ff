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
