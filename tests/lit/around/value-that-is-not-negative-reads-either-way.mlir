// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// A sign extension before a zero extension usually stays. After the shift the sign bit is clear, so one cast does.

// GONE-NOT: i32
// CHECK-LABEL: @value_that_is_not_negative_reads_either_way{{[(]}}
// CHECK: %[[S:[a-z_0-9]+]] = arith.shrui
// CHECK: %[[R:[a-z_0-9]+]] = arith.ext{{[su]}}i %[[S]] : i16 to i64
// CHECK: return %[[R]] :
func.func @value_that_is_not_negative_reads_either_way(%tagged: i16) -> i64 {
  %one = arith.constant 1 : i16
  %payload = arith.shrui %tagged, %one : i16
  %word = arith.extsi %payload : i16 to i32
  %long = arith.extui %word : i32 to i64
  return %long : i64
}
