// RUN: castopt --pass=demote-integers --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY < %t
// RUN: not castopt --pass='demote-integers{assume-fit=true signatures=true}' --split-input-file %s 2>%t | FileCheck %s --check-prefix=ALL
// RUN: FileCheck %s --check-prefix=REFUSED < %t

// CHECK-LABEL: @indices
// CHECK-NOT: i64
// CHECK: stablehlo.dynamic_slice {{.*}} (tensor<512xf32>, tensor<i32>)
func.func @indices(%x: tensor<512xf32>, %byte: tensor<ui8>) -> tensor<4xf32> {
  %wide = stablehlo.convert %byte : (tensor<ui8>) -> tensor<i64>
  %at = stablehlo.add %wide, %wide : tensor<i64>
  %y = stablehlo.dynamic_slice %x, %at, sizes = [4] : (tensor<512xf32>, tensor<i64>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// The square fits and its square may not. The shift would be poison in 32 bits.
// CHECK-LABEL: @partly
// CHECK: %square = arith.muli {{.*}} : i32
// CHECK: %fourth = arith.muli {{.*}} : i64
// CHECK: %sign = arith.shrsi {{.*}} : i64
// WHY: kept arith.muli {{.*}}: nothing proves that %fourth fits in i32
// WHY: kept arith.shrsi {{.*}}: 'arith.shrsi' may give another result, or none, in i32
// ALL-LABEL: @partly(%x: i16) -> (i32, i32)
// ALL: %fourth = arith.muli {{.*}} : i32
// ALL: %sign = arith.shrsi {{.*}} : i64
func.func @partly(%x: i16) -> (i64, i64) {
  %far = arith.constant 63 : i64
  %wide = arith.extsi %x : i16 to i64
  %square = arith.muli %wide, %wide : i64
  %fourth = arith.muli %square, %square : i64
  %sign = arith.shrsi %wide, %far : i64
  return %fourth, %sign : i64, i64
}

// -----

// CHECK-LABEL: @read_as_unsigned
// CHECK: arith.uitofp %{{.*}} : i64 to f32
// ALL-LABEL: @read_as_unsigned
// ALL: arith.uitofp %{{.*}} : i64 to f32
func.func @read_as_unsigned(%x: i8) -> f32 {
  %wide = arith.extsi %x : i8 to i64
  %twice = arith.addi %wide, %wide : i64
  %y = arith.uitofp %twice : i64 to f32
  return %y : f32
}

// -----

// CHECK-LABEL: @torch
// CHECK: torch.aten.mul.Tensor {{.*}} -> !torch.vtensor<[4],si32>
// CHECK: torch.aten.to.dtype %y, %int4
func.func @torch(%x: !torch.vtensor<[4],si8>) -> !torch.vtensor<[4],si64> {
  %long = torch.constant.int 4
  %wide = torch.prims.convert_element_type %x, %long : !torch.vtensor<[4],si8>, !torch.int -> !torch.vtensor<[4],si64>
  %y = torch.aten.mul.Tensor %wide, %wide : !torch.vtensor<[4],si64>, !torch.vtensor<[4],si64> -> !torch.vtensor<[4],si64>
  return %y : !torch.vtensor<[4],si64>
}

// -----

// CHECK-LABEL: @broken_promise
// CHECK: arith.addi {{.*}} : i64
// REFUSED: error: the constant 5000000000 does not fit in i32
func.func @broken_promise(%x: i64) -> i64 {
  %large = arith.constant 5000000000 : i64
  %y = arith.addi %x, %large : i64
  return %y : i64
}
