// RUN: castopt --pass='canonicalize{narrow-ops=true}' %s | FileCheck %s
// RUN: castopt --pass='canonicalize{narrow-ops=true}' %s | FileCheck %s --check-prefix=GONE
// The wide product is finite, and the narrowing may overflow. The product may be done in f16, but not with the flag.
// Witness: 300 * 300 gives infinity; with ninf on f16 it is poison.

// GONE-NOT: fastmath<{{.*(ninf|fast).*}} : f16
// CHECK-LABEL: @no_infinity_flag_is_not_carried_to_the_narrow_product{{[(]}}
// CHECK: arith.mulf
func.func @no_infinity_flag_is_not_carried_to_the_narrow_product(%x: f16, %y: f16) -> f16 {
  %a = arith.extf %x : f16 to f32
  %b = arith.extf %y : f16 to f32
  %product = arith.mulf %a, %b fastmath<ninf> : f32
  %short = arith.truncf %product : f32 to f16
  return %short : f16
}
