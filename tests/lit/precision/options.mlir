// RUN: castopt --pass='remove-redundant-casts{integers=true widen-ops=true}' --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// CHECK-LABEL: @integer_to_a_third_type
// CHECK-NEXT: arith.extui %x : i32 to i64
// CHECK-NEXT: return
func.func @integer_to_a_third_type(%x: i32) -> i64 {
  %n = arith.trunci %x : i32 to i8
  %w = arith.extui %n : i8 to i64
  return %w : i64
}

// -----

// CHECK-LABEL: @one_operand_is_narrow
// CHECK-NEXT: %[[Y:[a-z_0-9]+]] = arith.extf %y : f16 to f32
// CHECK-NEXT: arith.addf %x, %[[Y]] : f32
// CHECK-NEXT: return
// WHY: by widen-arithmetic (rounds less)
func.func @one_operand_is_narrow(%x: f32, %y: f16) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %s = arith.addf %n, %y : f16
  %w = arith.extf %s : f16 to f32
  return %w : f32
}

// -----

// WHY: no fewer casts would be left
func.func @nothing_to_gain(%x: f32, %y: f16) -> (f32, f16) {
  %n = arith.truncf %x : f32 to f16
  %s = arith.addf %n, %y : f16
  %w = arith.extf %s : f16 to f32
  return %w, %n : f32, f16
}

// -----

// WHY: 'stablehlo.dot' and the widening do not agree on the sign
func.func @signs(%a: tensor<2x2xi8>) -> tensor<2x2xi32> {
  %p = stablehlo.dot %a, %a : (tensor<2x2xi8>, tensor<2x2xi8>) -> tensor<2x2xi8>
  %w = arith.extui %p : tensor<2x2xi8> to tensor<2x2xi32>
  return %w : tensor<2x2xi32>
}
