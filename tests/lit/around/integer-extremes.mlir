// RUN: castopt --pass=canonicalize --split-input-file %s | FileCheck %s

// The initial value that never wins is written anew for the narrow type. The batch may be dynamic.
// CHECK-LABEL: @least
// CHECK-NEXT: %[[TOP:.*]] = stablehlo.constant dense<2147483647> : tensor<i32>
// CHECK-NEXT: %[[LEAST:.*]] = stablehlo.reduce(%x init: %[[TOP]]) {{.*}} -> tensor<?xi32>
// CHECK-NEXT: return %[[LEAST]]
func.func @least(%x: tensor<?x6xi32>) -> tensor<?xi32> {
  %long = stablehlo.convert %x : (tensor<?x6xi32>) -> tensor<?x6xi64>
  %top = stablehlo.constant dense<9223372036854775807> : tensor<i64>
  %least = stablehlo.reduce(%long init: %top) applies stablehlo.minimum across dimensions = [1] : (tensor<?x6xi64>, tensor<i64>) -> tensor<?xi64>
  %short = stablehlo.convert %least : (tensor<?xi64>) -> tensor<?xi32>
  return %short : tensor<?xi32>
}

// -----

// CHECK-LABEL: @largest_byte
// CHECK-NEXT: stablehlo.constant dense<0> : tensor<ui8>
// CHECK-NOT: i32
func.func @largest_byte(%x: tensor<6xui8>) -> tensor<ui8> {
  %long = stablehlo.convert %x : (tensor<6xui8>) -> tensor<6xi32>
  %bottom = stablehlo.constant dense<-2147483648> : tensor<i32>
  %most = stablehlo.reduce(%long init: %bottom) applies stablehlo.maximum across dimensions = [0] : (tensor<6xi32>, tensor<i32>) -> tensor<i32>
  %short = stablehlo.convert %most : (tensor<i32>) -> tensor<ui8>
  return %short : tensor<ui8>
}

// -----

// With no elements the result is the initial value, whose low bits are -1.
// CHECK-LABEL: @may_be_empty
// CHECK: stablehlo.reduce{{.*}} -> tensor<i64>
func.func @may_be_empty(%x: tensor<?xi32>) -> tensor<i32> {
  %long = stablehlo.convert %x : (tensor<?xi32>) -> tensor<?xi64>
  %top = stablehlo.constant dense<9223372036854775807> : tensor<i64>
  %least = stablehlo.reduce(%long init: %top) applies stablehlo.minimum across dimensions = [0] : (tensor<?xi64>, tensor<i64>) -> tensor<i64>
  %short = stablehlo.convert %least : (tensor<i64>) -> tensor<i32>
  return %short : tensor<i32>
}

// -----

// CHECK-LABEL: @starts
// CHECK: stablehlo.constant dense<3> : tensor<i8>
// CHECK: stablehlo.reduce{{.*}} -> tensor<i8>
// CHECK: stablehlo.constant dense<300> : tensor<i32>
// CHECK: stablehlo.reduce{{.*}} -> tensor<i32>
func.func @starts(%x: tensor<6xi8>) -> (tensor<i8>, tensor<i8>) {
  %long = stablehlo.convert %x : (tensor<6xi8>) -> tensor<6xi32>
  %fits = stablehlo.constant dense<3> : tensor<i32>
  %a = stablehlo.reduce(%long init: %fits) applies stablehlo.maximum across dimensions = [0] : (tensor<6xi32>, tensor<i32>) -> tensor<i32>
  %short_a = stablehlo.convert %a : (tensor<i32>) -> tensor<i8>
  %too_large = stablehlo.constant dense<300> : tensor<i32>
  %b = stablehlo.reduce(%long init: %too_large) applies stablehlo.maximum across dimensions = [0] : (tensor<6xi32>, tensor<i32>) -> tensor<i32>
  %short_b = stablehlo.convert %b : (tensor<i32>) -> tensor<i8>
  return %short_a, %short_b : tensor<i8>, tensor<i8>
}

// -----

// A signed maximum of zero-extended bytes is no signed maximum of bytes.
// CHECK-LABEL: @vectors
// CHECK: %[[TOP:.*]] = arith.constant -1 : i8
// CHECK: vector.reduction <minui>, %x, %[[TOP]] : vector<8xi8> into i8
// CHECK: vector.reduction <maxsi>, %long : vector<8xi32> into i32
func.func @vectors(%x: vector<8xi8>) -> (i8, i8) {
  %long = arith.extui %x : vector<8xi8> to vector<8xi32>
  %top = arith.constant -1 : i32
  %least = vector.reduction <minui>, %long, %top : vector<8xi32> into i32
  %a = arith.trunci %least : i32 to i8
  %most = vector.reduction <maxsi>, %long : vector<8xi32> into i32
  %b = arith.trunci %most : i32 to i8
  return %a, %b : i8, i8
}

// -----

// torch refuses to reduce no elements, so a dynamic size will do.
// CHECK-LABEL: @torch
// CHECK-NOT: si64
func.func @torch(%x: !torch.vtensor<[?],si32>) -> !torch.vtensor<[],si32> {
  %int = torch.constant.int 3
  %long = torch.constant.int 4
  %wide = torch.prims.convert_element_type %x, %long : !torch.vtensor<[?],si32>, !torch.int -> !torch.vtensor<[?],si64>
  %most = torch.aten.max %wide : !torch.vtensor<[?],si64> -> !torch.vtensor<[],si64>
  %y = torch.prims.convert_element_type %most, %int : !torch.vtensor<[],si64>, !torch.int -> !torch.vtensor<[],si32>
  return %y : !torch.vtensor<[],si32>
}
