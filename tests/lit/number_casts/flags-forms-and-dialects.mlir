// RUN: castopt --pass='canonicalize{target=any}' --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// CHECK-LABEL: @flag_on_both
// CHECK-NEXT: arith.trunci %{{[a-z]+}} overflow<nsw> {my.tag = 1} : i64 to i8 loc("a":1:2)
// WHY: rewritten arith.trunci i32 to i8 by fold-cast-pair (exact)
func.func @flag_on_both(%x: i64) -> i8 {
  %a = arith.trunci %x overflow<nsw> : i64 to i32
  %b = arith.trunci %a overflow<nsw, nuw> {my.tag = 1} : i32 to i8 loc("a":1:2)
  return %b : i8
}

// -----

// CHECK-LABEL: @generic_properties
// CHECK-NEXT: "arith.extf"(%{{[a-z]+}}) : (f16) -> f32
// CHECK-NEXT: "arith.truncf"(%{{[a-z]+}}) <{roundingmode = 2 : i32}> : (f16) -> f8E5M2
func.func @generic_properties(%x: f16) -> (f32, f8E5M2) {
  %a = "arith.extf"(%x) : (f16) -> f64
  %b = "arith.truncf"(%a) <{fastmath = #arith.fastmath<nnan>, roundingmode = 2 : i32}> : (f64) -> f32
  %c = "arith.truncf"(%a) <{fastmath = #arith.fastmath<nnan>, roundingmode = 2 : i32}> : (f64) -> f8E5M2
  return %b, %c : f32, f8E5M2
}

// -----

// CHECK-LABEL: @llvm_flags
// CHECK-NEXT: llvm.uitofp nneg %{{[a-z]+}} : i8 to f32
// CHECK-NEXT: llvm.zext %{{[a-z]+}} : i16 to i32
llvm.func @llvm_flags(%x: i8, %y: i16) {
  %a = llvm.zext nneg %x : i8 to i32
  %b = llvm.uitofp nneg %a : i32 to f32
  %c = llvm.zext %y : i16 to i64
  %d = llvm.trunc %c overflow<nsw> : i64 to i32
  "test.use"(%b, %d) : (f32, i32) -> ()
  llvm.return
}

// -----

// CHECK-LABEL: @contract
// CHECK-SAME: %[[X:[a-z]+]]:
// CHECK-NEXT: %[[V:[a-z]+]] = vector.shape_cast %[[X]] : vector<4xf32> to vector<2x2xf32>
// CHECK-NEXT: return %[[X]], %[[V]]
// WHY: by contract-round-trip (rounds less)
func.func @contract(%x: vector<4xf32>) -> (vector<4xf32>, vector<2x2xf32>) {
  %a = arith.truncf %x fastmath<fast> : vector<4xf32> to vector<4xf16>
  %b = arith.extf %a fastmath<contract> : vector<4xf16> to vector<4xf32>
  %v = vector.shape_cast %a : vector<4xf16> to vector<2x2xf16>
  %c = arith.extf %v fastmath<contract> : vector<2x2xf16> to vector<2x2xf32>
  return %b, %c : vector<4xf32>, vector<2x2xf32>
}

// -----

// Only 0 and 1 reach the i32, so bf16 holds them.
// CHECK-LABEL: @what_a_value_can_hold
// CHECK-NOT: bf16
// CHECK: tosa.cast %{{[a-z]+}} : (tensor<2xi32>) -> tensor<2xf32>
func.func @what_a_value_can_hold(%x: tensor<2xi1>) -> tensor<2xf32> {
  %a = tosa.cast %x : (tensor<2xi1>) -> tensor<2xi32>
  %b = tosa.cast %a : (tensor<2xi32>) -> tensor<2xbf16>
  %c = tosa.cast %b : (tensor<2xbf16>) -> tensor<2xf32>
  return %c : tensor<2xf32>
}

// -----

// CHECK-LABEL: @onnx
// CHECK-NEXT: "onnx.Cast"(%{{[a-z]+}}) {saturate = 1 : si64, to = f64} : (tensor<2xf16>) -> tensor<2xf64>
// CHECK-NEXT: "onnx.Cast"
// CHECK-NEXT: "onnx.Cast"{{.*}} -> tensor<2xf8E5M2>
func.func @onnx(%x: tensor<2xf16>, %y: tensor<2xf8E5M2>) {
  %a = "onnx.Cast"(%x) {saturate = 1 : si64, to = f32} : (tensor<2xf16>) -> tensor<2xf32>
  %b = "onnx.Cast"(%a) {saturate = 1 : si64, to = f64} : (tensor<2xf32>) -> tensor<2xf64>
  %c = "onnx.Cast"(%y) {saturate = 1 : si64, to = f32} : (tensor<2xf8E5M2>) -> tensor<2xf32>
  %d = "onnx.Cast"(%c) {saturate = 1 : si64, to = f8E5M2} : (tensor<2xf32>) -> tensor<2xf8E5M2>
  "test.use"(%b, %d) : (tensor<2xf64>, tensor<2xf8E5M2>) -> ()
  return
}

// -----

// CHECK-LABEL: @torch
// CHECK-NOT: torch.constant.int 6
// CHECK: torch.prims.convert_element_type %x, %double : !torch.vtensor<[2],f16>, !torch.int -> !torch.vtensor<[2],f64>
func.func @torch(%x: !torch.vtensor<[2],f16>) -> !torch.vtensor<[2],f64> {
  %single = torch.constant.int 6
  %double = torch.constant.int 7
  %a = torch.prims.convert_element_type %x, %single : !torch.vtensor<[2],f16>, !torch.int -> !torch.vtensor<[2],f32>
  %b = torch.prims.convert_element_type %a, %double : !torch.vtensor<[2],f32>, !torch.int -> !torch.vtensor<[2],f64>
  return %b : !torch.vtensor<[2],f64>
}

// -----

// CHECK-LABEL: @concatenation_and_padding
// CHECK-NOT: stablehlo.convert
// CHECK: stablehlo.concatenate {{.*}} -> tensor<4xf16>
// CHECK: stablehlo.constant dense<5.000000e-01> : tensor<f16>
// CHECK: stablehlo.pad {{.*}} -> tensor<6xf16>
// CHECK-NEXT: return
// WHY: by fold-casts-through-views (exact)
func.func @concatenation_and_padding(%x: tensor<2xf16>, %y: tensor<2xf16>) -> tensor<6xf16> {
  %a = stablehlo.convert %x : (tensor<2xf16>) -> tensor<2xf32>
  %b = stablehlo.convert %y : (tensor<2xf16>) -> tensor<2xf32>
  %both = stablehlo.concatenate %a, %b, dim = 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %half = stablehlo.constant dense<0.5> : tensor<f32>
  %p = stablehlo.pad %both, %half, low = [1], high = [1], interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<6xf32>
  %r = stablehlo.convert %p : (tensor<6xf32>) -> tensor<6xf16>
  return %r : tensor<6xf16>
}

// -----

// The dim needs the index itself, not only its shape, so the select has a clone.
// CHECK-LABEL: @also_an_index
// CHECK-DAG: %[[N:[a-z_0-9]+]] = arith.select {{.*}} : i32
// CHECK-DAG: %[[I:[a-z_0-9]+]] = arith.select {{.*}} : index
// CHECK: tensor.dim %{{[a-z]+}}, %[[I]]
// CHECK: return %[[N]]
func.func @also_an_index(%x: i32, %p: i1, %t: tensor<?x?xf32>) -> (i32, index) {
  %i = arith.index_cast %x : i32 to index
  %s = arith.select %p, %i, %i : index
  %n = tensor.dim %t, %s : tensor<?x?xf32>
  %back = arith.index_cast %s : index to i32
  return %back, %n : i32, index
}
