// RUN: castopt --pass=canonicalize --split-input-file %s | FileCheck %s

// CHECK-LABEL: @llvm_signs_and_flags
// CHECK-NEXT: llvm.intr.umax(%x, %y) : (i8, i8) -> i8
// CHECK-NEXT: llvm.add %m, %y : i8
// CHECK-NEXT: llvm.return
llvm.func @llvm_signs_and_flags(%x: i8, %y: i8) -> i8 {
  %a = llvm.zext %x : i8 to i32
  %b = llvm.zext %y : i8 to i32
  %m = llvm.intr.smax(%a, %b) : (i32, i32) -> i32
  %s = llvm.add %m, %b overflow<nsw, nuw> : i32
  %n = llvm.trunc %s : i32 to i8
  llvm.return %n : i8
}

// -----

// CHECK-LABEL: @llvm_answer
// CHECK-NEXT: llvm.mlir.constant(dense<false> : vector<2xi1>) : vector<2xi1>
// CHECK-NEXT: llvm.return
llvm.func @llvm_answer(%x: vector<2xi8>) -> vector<2xi1> {
  %c = llvm.mlir.constant(dense<[300, 400]> : vector<2xi32>) : vector<2xi32>
  %a = llvm.zext %x : vector<2xi8> to vector<2xi32>
  %r = llvm.icmp "eq" %a, %c : vector<2xi32>
  llvm.return %r : vector<2xi1>
}

// -----

// CHECK-LABEL: @generic_form
// CHECK-NEXT: "arith.addi"(%x, %y) : (i8, i8) -> i8
// CHECK-NEXT: "arith.cmpi"(%x, %y) <{predicate = 8 : i64}> : (i8, i8) -> i1
// CHECK-NEXT: return
func.func @generic_form(%x: i8, %y: i8) -> (i8, i1) {
  %a = "arith.extui"(%x) : (i8) -> i32
  %b = "arith.extui"(%y) : (i8) -> i32
  %s = "arith.addi"(%a, %b) <{overflowFlags = #arith.overflow<nsw>}> : (i32, i32) -> i32
  %n = "arith.trunci"(%s) : (i32) -> i8
  %g = "arith.cmpi"(%a, %b) <{predicate = 4 : i64}> : (i32, i32) -> i1
  return %n, %g : i8, i1
}

// -----

// CHECK-LABEL: @stablehlo_expression
// CHECK-NEXT: stablehlo.constant dense<3> : tensor<ui8>
// CHECK-NEXT: stablehlo.broadcast_in_dim
// CHECK-NEXT: stablehlo.shift_right_logical %x, %by : tensor<4xui8>
// CHECK-NEXT: stablehlo.multiply %s, %x : tensor<4xui8>
// CHECK-NEXT: "stablehlo.compare"(%s, %x) {{.*}}comparison_type UNSIGNED>{{.*}} (tensor<4xui8>, tensor<4xui8>)
// CHECK-NEXT: return
func.func @stablehlo_expression(%x: tensor<4xui8>) -> (tensor<4xui8>, tensor<4xi1>) {
  %three = stablehlo.constant dense<3> : tensor<i32>
  %by = stablehlo.broadcast_in_dim %three, dims = [] : (tensor<i32>) -> tensor<4xi32>
  %a = stablehlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %s = stablehlo.shift_right_arithmetic %a, %by : tensor<4xi32>
  %p = stablehlo.multiply %s, %a : tensor<4xi32>
  %n = stablehlo.convert %p : (tensor<4xi32>) -> tensor<4xui8>
  %r = "stablehlo.compare"(%s, %a) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return %n, %r : tensor<4xui8>, tensor<4xi1>
}

// -----

// On booleans, StableHLO's add is an or, and its convert a test.
// CHECK-LABEL: @stablehlo_booleans
// CHECK: stablehlo.subtract %a, %b : tensor<4xi32>
// CHECK: stablehlo.xor %a, %b : tensor<4xi32>
func.func @stablehlo_booleans(%x: tensor<4xi1>, %y: tensor<4xi1>) -> (tensor<4xi1>, tensor<4xi1>) {
  %two = stablehlo.constant dense<2> : tensor<4xi32>
  %a = stablehlo.convert %x : (tensor<4xi1>) -> tensor<4xi32>
  %b = stablehlo.convert %y : (tensor<4xi1>) -> tensor<4xi32>
  %s = stablehlo.subtract %a, %b : tensor<4xi32>
  %n = stablehlo.convert %s : (tensor<4xi32>) -> tensor<4xi1>
  %o = stablehlo.xor %a, %b : tensor<4xi32>
  %t = stablehlo.or %o, %two : tensor<4xi32>
  %m = stablehlo.convert %t : (tensor<4xi32>) -> tensor<4xi1>
  return %n, %m : tensor<4xi1>, tensor<4xi1>
}

// -----

// CHECK-LABEL: @tosa_logic_and_clamp
// CHECK-NEXT: tosa.bitwise_xor %x, %y : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
// CHECK-NEXT: tosa.clamp %o {max_val = 100 : i8, min_val = -5 : i8}
// CHECK-NEXT: return
func.func @tosa_logic_and_clamp(%x: tensor<4xi8>, %y: tensor<4xi8>) -> tensor<4xi8> {
  %a = tosa.cast %x : (tensor<4xi8>) -> tensor<4xi16>
  %b = tosa.cast %y : (tensor<4xi8>) -> tensor<4xi16>
  %o = tosa.bitwise_xor %a, %b : (tensor<4xi16>, tensor<4xi16>) -> tensor<4xi16>
  %c = tosa.clamp %o {max_val = 100 : i16, min_val = -5 : i16} : (tensor<4xi16>) -> tensor<4xi16>
  %n = tosa.cast %c : (tensor<4xi16>) -> tensor<4xi8>
  return %n : tensor<4xi8>
}

// -----

// CHECK-LABEL: @tosa_comparison
// CHECK-NEXT: tosa.greater %x, %y : (tensor<4xf16>, tensor<4xf16>)
func.func @tosa_comparison(%x: tensor<4xf16>, %y: tensor<4xf16>) -> tensor<4xi1> {
  %a = tosa.cast %x : (tensor<4xf16>) -> tensor<4xf32>
  %b = tosa.cast %y : (tensor<4xf16>) -> tensor<4xf32>
  %r = tosa.greater %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// -----

// CHECK-LABEL: @torch_sum_and_comparison
// CHECK-NOT: convert_element_type
// CHECK: torch.aten.add.Tensor %x, %x, %one : !torch.vtensor<[4],si8>, !torch.vtensor<[4],si8>
// CHECK-NEXT: torch.aten.gt.Scalar %x, %one : !torch.vtensor<[4],si8>
// CHECK-NEXT: return
func.func @torch_sum_and_comparison(%x: !torch.vtensor<[4],si8>) -> (!torch.vtensor<[4],si8>, !torch.vtensor<[4],i1>) {
  %one = torch.constant.int 1
  %int = torch.constant.int 3
  %a = torch.prims.convert_element_type %x, %int : !torch.vtensor<[4],si8>, !torch.int -> !torch.vtensor<[4],si32>
  %s = torch.aten.add.Tensor %a, %a, %one : !torch.vtensor<[4],si32>, !torch.vtensor<[4],si32>, !torch.int -> !torch.vtensor<[4],si32>
  %n = torch.prims.convert_element_type %s, %one : !torch.vtensor<[4],si32>, !torch.int -> !torch.vtensor<[4],si8>
  %r = torch.aten.gt.Scalar %a, %one : !torch.vtensor<[4],si32>, !torch.int -> !torch.vtensor<[4],i1>
  return %n, %r : !torch.vtensor<[4],si8>, !torch.vtensor<[4],i1>
}

// -----

// CHECK-LABEL: @iota_after_a_view
// CHECK-NEXT: stablehlo.iota dim = 0 : tensor<8xf32>
// CHECK-NEXT: stablehlo.reshape
// CHECK-NEXT: return
func.func @iota_after_a_view() -> tensor<8x1xf32> {
  %i = stablehlo.iota dim = 0 : tensor<8xi32>
  %v = stablehlo.reshape %i : (tensor<8xi32>) -> tensor<8x1xi32>
  %f = stablehlo.convert %v : (tensor<8x1xi32>) -> tensor<8x1xf32>
  return %f : tensor<8x1xf32>
}
