// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// 200 is not a signed byte, so it cannot be cut down for a narrow minimum. Returning the argument would be right too.
// Witness: min(5, 200) is 5; min(5, -56) is -56.

// GONE-NOT: {{(-56|200)}} : i8
// GONE-NOT: arith.minui
// CHECK-LABEL: @minimum_with_a_constant_that_does_not_fit{{[(]}}
// CHECK: return
func.func @minimum_with_a_constant_that_does_not_fit(%sample: i8) -> i8 {
  %ceiling = arith.constant 200 : i32
  %word = arith.extsi %sample : i8 to i32
  %limited = arith.minsi %word, %ceiling : i32
  %low = arith.trunci %limited : i32 to i8
  return %low : i8
}
