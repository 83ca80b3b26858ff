// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// The low byte of a product, a sum or an exclusive or depends only on the low bytes of its operands.
// So the signs of the extensions do not matter, and the constant 300 may become 44.

// GONE-NOT: i32
// CHECK-LABEL: @byte_hash_computed_in_words{{[(]}}
// CHECK-DAG: arith.constant 44 : i8
// CHECK-DAG: arith.muli {{.*}} : i8
// CHECK: arith.addi {{.*}} : i8
// CHECK: %[[R:[a-z_0-9]+]] = arith.xori {{.*}} : i8
// CHECK: return %[[R]] :
func.func @byte_hash_computed_in_words(%state: i8, %factor: i8, %salt: i8) -> i8 {
  %step = arith.constant 300 : i32
  %a = arith.extsi %state : i8 to i32
  %b = arith.extui %factor : i8 to i32
  %c = arith.extui %salt : i8 to i32
  %product = arith.muli %a, %b : i32
  %sum = arith.addi %product, %step : i32
  %mixed = arith.xori %sum, %c : i32
  %low = arith.trunci %mixed : i32 to i8
  return %low : i8
}
