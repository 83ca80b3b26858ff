// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// Abs, negate and select only move or flip bits, so they give the same bf16 number without the trip through f32.

// GONE-NOT: f32
// CHECK-LABEL: @sign_chosen_for_a_widened_float{{[(]}}
// CHECK: math.absf {{.*}} : bf16
// CHECK: arith.negf {{.*}} : bf16
// CHECK: %[[R:[a-z_0-9]+]] = arith.select {{.*}} : bf16
// CHECK: return %[[R]] :
func.func @sign_chosen_for_a_widened_float(%step: bf16, %downhill: i1) -> bf16 {
  %wide = arith.extf %step : bf16 to f32
  %size = math.absf %wide : f32
  %minus = arith.negf %size : f32
  %signed = arith.select %downhill, %minus, %size : f32
  %short = arith.truncf %signed : f32 to bf16
  return %short : bf16
}
