// RUN: castopt --pass='promote-floats{ops=all}' %s | FileCheck %s

// The sum overflows in f16 where the quotient is nearly 1.
// CHECK-LABEL: @sigmoid
// CHECK-NOT: arith.truncf
// CHECK: arith.divf
func.func @sigmoid(%x: f16) -> f16 {
  %one = arith.constant 1.0 : f16
  %e = math.exp %x : f16
  %sum = arith.addf %e, %one : f16
  %y = arith.divf %e, %sum : f16
  return %y : f16
}

// CHECK-LABEL: @decay
// CHECK-NOT: arith.truncf
// CHECK: arith.subf
func.func @decay(%x: bf16, %rate: bf16) -> bf16 {
  %loss = arith.mulf %x, %rate : bf16
  %y = arith.subf %x, %loss : bf16
  return %y : bf16
}

// CHECK-LABEL: @error_of_a_sum
// CHECK: arith.truncf %sum
// CHECK: arith.subf
func.func @error_of_a_sum(%a: f16, %b: f16) -> f16 {
  %sum = arith.addf %a, %b : f16
  %taken = arith.subf %sum, %a : f16
  %lost = arith.subf %b, %taken : f16
  return %lost : f16
}

// CHECK-LABEL: @error_of_a_product
// CHECK: arith.truncf %product
// CHECK: math.fma
func.func @error_of_a_product(%a: f16, %b: f16) -> f16 {
  %product = arith.mulf %a, %b : f16
  %negated = arith.negf %product : f16
  %lost = math.fma %a, %b, %negated : f16
  return %lost : f16
}

// A cast that the program wrote is measured through a scale too.
// CHECK-LABEL: @error_feedback
// CHECK: arith.truncf %scaled
func.func @error_feedback(%x: f32, %scale: f32, %unscale: f16) -> f32 {
  %scaled = arith.mulf %x, %scale : f32
  %half = arith.truncf %scaled : f32 to f16
  %back = arith.mulf %half, %unscale : f16
  %wide = arith.extf %back : f16 to f32
  %lost = arith.subf %x, %wide : f32
  return %lost : f32
}

// JAX does not merge the two exponentials.
// CHECK-LABEL: @written_twice
// CHECK-NOT: arith.truncf
// CHECK: arith.divf
func.func @written_twice(%x: f16, %y: f16) -> f16 {
  %first = math.exp %x : f16
  %second = math.exp %x : f16
  %total = arith.addf %second, %y : f16
  %share = arith.divf %first, %total : f16
  return %share : f16
}
