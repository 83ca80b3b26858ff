// RUN: castopt --pass='remove-redundant-casts{widen-ops=true}' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// A narrow addition rounds too, and the subtraction after it wants that.

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func @f(%x: f32) -> f32 {
  %c = arith.constant 1536.0 : f16
  %t = arith.truncf %x : f32 to f16
  %a = arith.addf %t, %c : f16
  %b = arith.subf %a, %c : f16
  %e = arith.extf %b : f16 to f32
  return %e : f32
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func @f(%x: f32, %y: f32) -> (f16, f32) {
  %a = arith.truncf %x : f32 to f16
  %b = arith.truncf %y : f32 to f16
  %s = arith.addf %a, %b : f16
  %z = arith.subf %s, %a : f16
  %r = arith.subf %b, %z : f16
  %e = arith.extf %r : f16 to f32
  return %s, %e : f16, f32
}
