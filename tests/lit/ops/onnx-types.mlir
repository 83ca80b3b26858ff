// RUN: castopt --pass=canonicalize --split-input-file %s | FileCheck %s

// CHECK-LABEL: @cast_like
// CHECK-NEXT: %[[HALF:.*]] = torch.operator "onnx.Constant"() {torch.onnx.value = dense<5.000000e-01> : tensor<f16>}
// CHECK-NEXT: return %x, %x, %[[HALF]]
func.func @cast_like(%x: !torch.vtensor<[4],f16>, %like: !torch.vtensor<[1],f16>) -> (!torch.vtensor<[4],f16>, !torch.vtensor<[4],f16>, !torch.vtensor<[],f16>) {
  %same = torch.operator "onnx.CastLike"(%x, %like) : (!torch.vtensor<[4],f16>, !torch.vtensor<[1],f16>) -> !torch.vtensor<[4],f16>
  %wide = torch.operator "onnx.Cast"(%x) {torch.onnx.to = 1 : si64} : (!torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f32>
  %back = torch.operator "onnx.CastLike"(%wide, %like) : (!torch.vtensor<[4],f32>, !torch.vtensor<[1],f16>) -> !torch.vtensor<[4],f16>
  %k = torch.operator "onnx.Constant"() {torch.onnx.value = dense<0.5> : tensor<f32>} : () -> !torch.vtensor<[],f32>
  %half = torch.operator "onnx.CastLike"(%k, %like) : (!torch.vtensor<[],f32>, !torch.vtensor<[1],f16>) -> !torch.vtensor<[],f16>
  return %same, %back, %half : !torch.vtensor<[4],f16>, !torch.vtensor<[4],f16>, !torch.vtensor<[],f16>
}

// -----

// The second operand of a CastLike keeps its type, as it names that of the result.
// CHECK-LABEL: @type_that_is_copied
// CHECK: "onnx.CastLike"(%n, %wide) : (!torch.vtensor<[4],si32>, !torch.vtensor<[4],f32>)
func.func @type_that_is_copied(%x: !torch.vtensor<[4],f16>, %n: !torch.vtensor<[4],si32>) -> (!torch.vtensor<[4],f16>, !torch.vtensor<[4],f32>) {
  %wide = torch.operator "onnx.Cast"(%x) {torch.onnx.to = 1 : si64} : (!torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f32>
  %back = torch.operator "onnx.Cast"(%wide) {torch.onnx.to = 10 : si64} : (!torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f16>
  %real = torch.operator "onnx.CastLike"(%n, %wide) : (!torch.vtensor<[4],si32>, !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32>
  return %back, %real : !torch.vtensor<[4],f16>, !torch.vtensor<[4],f32>
}

// -----

// A missing bound is the largest number of the op's type, so in f16 an infinity would become 65504.
// CHECK-LABEL: @clips
// CHECK: %both = {{.*}} -> !torch.vtensor<[4],f16>
// CHECK: %below = {{.*}} -> !torch.vtensor<[4],f32>
// CHECK: %above = {{.*}} -> !torch.vtensor<[4],f32>
func.func @clips(%x: !torch.vtensor<[4],f16>) -> (!torch.vtensor<[4],f16>, !torch.vtensor<[4],f16>, !torch.vtensor<[4],f16>) {
  %none = torch.constant.none
  %k = torch.operator "onnx.Constant"() {torch.onnx.value = dense<1.0> : tensor<f32>} : () -> !torch.vtensor<[],f32>
  %wide = torch.operator "onnx.Cast"(%x) {torch.onnx.to = 1 : si64} : (!torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f32>
  %both = torch.operator "onnx.Clip"(%wide, %k, %k) : (!torch.vtensor<[4],f32>, !torch.vtensor<[],f32>, !torch.vtensor<[],f32>) -> !torch.vtensor<[4],f32>
  %below = torch.operator "onnx.Clip"(%wide, %k) : (!torch.vtensor<[4],f32>, !torch.vtensor<[],f32>) -> !torch.vtensor<[4],f32>
  %above = torch.operator "onnx.Clip"(%wide, %none, %k) : (!torch.vtensor<[4],f32>, !torch.none, !torch.vtensor<[],f32>) -> !torch.vtensor<[4],f32>
  %a = torch.operator "onnx.Cast"(%both) {torch.onnx.to = 10 : si64} : (!torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f16>
  %b = torch.operator "onnx.Cast"(%below) {torch.onnx.to = 10 : si64} : (!torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f16>
  %c = torch.operator "onnx.Cast"(%above) {torch.onnx.to = 10 : si64} : (!torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f16>
  return %a, %b, %c : !torch.vtensor<[4],f16>, !torch.vtensor<[4],f16>, !torch.vtensor<[4],f16>
}

// -----

// Integer casts keep the low bits. Read as unsigned, a negative number is another one in a longer type.
// CHECK-LABEL: @wraps
// CHECK-NEXT: to = ui32
// CHECK-NEXT: to = i64
// CHECK-NEXT: return %x, %long
func.func @wraps(%x: tensor<5xi16>) -> (tensor<5xi16>, tensor<5xi64>) {
  %unsigned = "onnx.Cast"(%x) {to = ui32} : (tensor<5xi16>) -> tensor<5xui32>
  %again = "onnx.Cast"(%unsigned) {to = i16} : (tensor<5xui32>) -> tensor<5xi16>
  %long = "onnx.Cast"(%unsigned) {to = i64} : (tensor<5xui32>) -> tensor<5xi64>
  return %again, %long : tensor<5xi16>, tensor<5xi64>
}

// -----

// Static sizes fit in 32 bits here, and a dynamic one may not.
// CHECK-LABEL: @shapes
// CHECK: return %last, %long_all
func.func @shapes(%x: !torch.vtensor<[?,4,8],f16>) -> (!torch.vtensor<[2],si64>, !torch.vtensor<[3],si64>) {
  %last = torch.operator "onnx.Shape"(%x) {torch.onnx.start = -2 : si64} : (!torch.vtensor<[?,4,8],f16>) -> !torch.vtensor<[2],si64>
  %short_last = torch.operator "onnx.Cast"(%last) {torch.onnx.to = 6 : si64} : (!torch.vtensor<[2],si64>) -> !torch.vtensor<[2],si32>
  %long_last = torch.operator "onnx.Cast"(%short_last) {torch.onnx.to = 7 : si64} : (!torch.vtensor<[2],si32>) -> !torch.vtensor<[2],si64>
  %all = torch.operator "onnx.Shape"(%x) : (!torch.vtensor<[?,4,8],f16>) -> !torch.vtensor<[3],si64>
  %short_all = torch.operator "onnx.Cast"(%all) {torch.onnx.to = 6 : si64} : (!torch.vtensor<[3],si64>) -> !torch.vtensor<[3],si32>
  %long_all = torch.operator "onnx.Cast"(%short_all) {torch.onnx.to = 7 : si64} : (!torch.vtensor<[3],si32>) -> !torch.vtensor<[3],si64>
  return %long_last, %long_all : !torch.vtensor<[2],si64>, !torch.vtensor<[3],si64>
}

// -----

// CHECK-LABEL: @sizes
// CHECK: return %small, %long_large
func.func @sizes(%x: !torch.vtensor<[4,8],f16>, %y: !torch.vtensor<[65536,65536],f16>) -> (!torch.vtensor<[],si64>, !torch.vtensor<[],si64>) {
  %small = torch.operator "onnx.Size"(%x) : (!torch.vtensor<[4,8],f16>) -> !torch.vtensor<[],si64>
  %short_small = torch.operator "onnx.Cast"(%small) {torch.onnx.to = 6 : si64} : (!torch.vtensor<[],si64>) -> !torch.vtensor<[],si32>
  %long_small = torch.operator "onnx.Cast"(%short_small) {torch.onnx.to = 7 : si64} : (!torch.vtensor<[],si32>) -> !torch.vtensor<[],si64>
  %large = torch.operator "onnx.Size"(%y) : (!torch.vtensor<[65536,65536],f16>) -> !torch.vtensor<[],si64>
  %short_large = torch.operator "onnx.Cast"(%large) {torch.onnx.to = 6 : si64} : (!torch.vtensor<[],si64>) -> !torch.vtensor<[],si32>
  %long_large = torch.operator "onnx.Cast"(%short_large) {torch.onnx.to = 7 : si64} : (!torch.vtensor<[],si32>) -> !torch.vtensor<[],si64>
  return %long_small, %long_large : !torch.vtensor<[],si64>, !torch.vtensor<[],si64>
}
