// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// The flag holds for the wide sum only. The sum may be done in bytes, but not with the flag.
// Witness: 100 + 100 gives the byte -56; with nsw on i8 it is poison.

// GONE-NOT: overflow<{{.*}} : i8
// CHECK-LABEL: @overflow_flag_is_not_carried_to_the_narrow_sum{{[(]}}
// CHECK: arith.addi
func.func @overflow_flag_is_not_carried_to_the_narrow_sum(%left: i8, %right: i8) -> i8 {
  %a = arith.extsi %left : i8 to i32
  %b = arith.extsi %right : i8 to i32
  %sum = arith.addi %a, %b overflow<nsw> : i32
  %low = arith.trunci %sum : i32 to i8
  return %low : i8
}
