// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s
// Error feedback under a loss scale wants what the rounding lost. Without the subtraction nothing relies on it.

// CHECK-LABEL: @by_a_value
// CHECK: arith.extf
func.func @by_a_value(%x: f32, %s: f32) -> (f32, f32) {
  %y = arith.mulf %x, %s : f32
  %t = arith.truncf %y : f32 to f16
  %e = arith.extf %t : f16 to f32
  %b = arith.divf %e, %s : f32
  %r = arith.subf %x, %b : f32
  return %b, %r : f32, f32
}

// CHECK-LABEL: @by_constants
// CHECK: arith.extf
func.func @by_constants(%x: f32) -> f32 {
  %up = arith.constant 1024.0 : f32
  %down = arith.constant 9.765625e-04 : f32
  %y = arith.mulf %up, %x : f32
  %t = arith.truncf %y : f32 to f16
  %e = arith.extf %t : f16 to f32
  %b = arith.mulf %e, %down : f32
  %r = arith.subf %x, %b : f32
  return %r : f32
}

// CHECK-LABEL: @no_feedback
// CHECK-NOT: arith.extf
// CHECK: return
func.func @no_feedback(%x: f32) -> f32 {
  %s = arith.constant 1024.0 : f32
  %y = arith.mulf %x, %s : f32
  %t = arith.truncf %y : f32 to f16
  %e = arith.extf %t : f16 to f32
  %b = arith.divf %e, %s : f32
  return %b : f32
}
