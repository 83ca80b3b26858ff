// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// No byte reaches 300, so the comparison is the constant true.
// Witness: 100 < 300; cut down to a byte, the constant would be 44.

// GONE-NOT: arith.extui
// GONE-NOT: arith.cmpi
// CHECK-LABEL: @byte_is_always_below_a_large_constant{{[(]}}
// CHECK: %[[R:[a-z_0-9]+]] = arith.constant {{true|-?1 : i1}}
// CHECK: return %[[R]] :
func.func @byte_is_always_below_a_large_constant(%code: i8) -> i1 {
  %size = arith.constant 300 : i32
  %word = arith.extui %code : i8 to i32
  %inside = arith.cmpi slt, %word, %size : i32
  return %inside : i1
}
