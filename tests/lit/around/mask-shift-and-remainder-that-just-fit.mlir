// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// A masked value times a shifted one, plus a remainder, is at most 15 * 15 + 30 = 255: an unsigned byte.

// GONE-NOT: i8
// CHECK-LABEL: @mask_shift_and_remainder_that_just_fit{{[(]}}
// CHECK: %[[R:[a-z_0-9]+]] = arith.addi
// CHECK: return %[[R]] :
func.func @mask_shift_and_remainder_that_just_fit(%packed: i32, %seed: i32) -> i32 {
  %mask = arith.constant 15 : i32
  %c28 = arith.constant 28 : i32
  %c31 = arith.constant 31 : i32
  %low = arith.andi %packed, %mask : i32
  %high = arith.shrui %packed, %c28 : i32
  %noise = arith.remui %seed, %c31 : i32
  %product = arith.muli %low, %high : i32
  %sum = arith.addi %product, %noise : i32
  %byte = arith.trunci %sum : i32 to i8
  %word = arith.extui %byte : i8 to i32
  return %word : i32
}
