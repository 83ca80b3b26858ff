// RUN: castopt --pass='canonicalize{narrow-ops=true}' --explain --split-input-file %s -o /dev/null 2>&1 | FileCheck %s

// CHECK: 'arith.mulf' is given a result that f16 may not hold
func.func @f(%x: vector<1xf16>) -> f16 {
  %a = arith.extf %x : vector<1xf16> to vector<1xf32>
  %s = arith.addf %a, %a : vector<1xf32>
  %e = vector.extract %s[0] : f32 from vector<1xf32>
  %p = arith.mulf %e, %e : f32
  %n = arith.truncf %p : f32 to f16
  return %n : f16
}

// -----

// CHECK: f80 is too short for 'arith.divf' to round as it does in f64
func.func @f(%x: f64, %y: f64) -> f64 {
  %a = arith.extf %x : f64 to f80
  %b = arith.extf %y : f64 to f80
  %q = arith.divf %a, %b : f80
  %n = arith.truncf %q : f80 to f64
  return %n : f64
}

// -----

// The narrow product would round to the nearest.
// CHECK: kept arith.truncf f32 to f16: 'arith.truncf' uses the elements as f32
func.func @f(%x: f16) -> f16 {
  %a = arith.extf %x : f16 to f32
  %p = arith.mulf %a, %a : f32
  %n = arith.truncf %p upward : f32 to f16
  return %n : f16
}
