// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// The narrow value is returned, so a test of the widened one must see its infinities.

// -----

// CHECK: kept arith.extf {{.*}}'math.isfinite' relies on the rounding, as it may test for an overflow
func.func @f(%x: f32) -> (bf16, i1) {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %t = math.isfinite %w : f32
  return %n, %t : bf16, i1
}

// -----

// CHECK: kept arith.extf {{.*}}'arith.cmpf' relies on the rounding, as it may test for an overflow
func.func @f(%x: f32, %limit: f32) -> (bf16, i1) {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %s = arith.mulf %w, %w : f32
  %t = arith.cmpf olt, %s, %limit : f32
  return %n, %t : bf16, i1
}

// -----

// CHECK: kept arith.extf {{.*}}'arith.subf' relies on the rounding, as it may test for an overflow
func.func @f(%x: f32) -> (bf16, f32) {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %t = arith.subf %w, %w : f32
  return %n, %t : bf16, f32
}

// -----

// CHECK: kept arith.extf {{.*}}'arith.mulf' relies on the rounding, as it may test for an overflow
func.func @f(%x: f32) -> (bf16, f32) {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %zero = arith.constant 0.0 : f32
  %t = arith.mulf %w, %zero : f32
  return %n, %t : bf16, f32
}

// -----

// CHECK: kept arith.extf {{.*}}'func.call' relies on the rounding, as it may test for an overflow
func.func private @isinff(f32) -> i32
func.func @f(%x: f32) -> (bf16, i32) {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %s = arith.mulf %w, %w : f32
  %t = func.call @isinff(%s) : (f32) -> i32
  return %n, %t : bf16, i32
}

// -----

// With no narrow user, a test of a later result only sees less overflow.
// CHECK: removed arith.extf
func.func @f(%x: f32) -> (f32, i1) {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %s = arith.mulf %w, %w : f32
  %t = math.isfinite %s : f32
  return %w, %t : f32, i1
}
