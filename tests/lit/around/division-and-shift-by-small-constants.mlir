// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// A signed division by 3 cannot overflow, and a shift by 5 is under the narrow width, so both are done in i16.

// GONE-NOT: i32
// CHECK-LABEL: @division_and_shift_by_small_constants{{[(]}}
// CHECK-DAG: %[[Q:[a-z_0-9]+]] = arith.divsi {{.*}} : i16
// CHECK-DAG: %[[S:[a-z_0-9]+]] = arith.shrsi {{.*}} : i16
// CHECK: return %[[Q]], %[[S]] :
func.func @division_and_shift_by_small_constants(%total: i16, %fixed: i16) -> (i16, i16) {
  %three = arith.constant 3 : i32
  %five = arith.constant 5 : i32
  %a = arith.extsi %total : i16 to i32
  %third = arith.divsi %a, %three : i32
  %mean = arith.trunci %third : i32 to i16
  %b = arith.extsi %fixed : i16 to i32
  %shifted = arith.shrsi %b, %five : i32
  %whole = arith.trunci %shifted : i32 to i16
  return %mean, %whole : i16, i16
}
