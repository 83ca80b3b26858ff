// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// Two rounded values are equal more often than a rounded and a wide one.

// -----

// CHECK: kept arith.extf {{.*}}'arith.cmpf' relies on the rounding, as it may compare two rounded values
func.func @f(%x: f32, %saved: bf16) -> i1 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %s = arith.extf %saved : bf16 to f32
  %m = "test.barrier"(%s) : (f32) -> f32
  %t = arith.cmpf oge, %w, %m : f32
  return %t : i1
}

// -----

// CHECK: kept arith.extf {{.*}}'arith.cmpf' relies on the rounding, as it may compare two rounded values
func.func @f(%x: f32, %y: f32) -> i1 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %t = arith.cmpf oeq, %w, %y : f32
  return %t : i1
}

// -----

// An ordering with a wide value gains.
// CHECK: removed arith.extf
func.func @f(%x: f32, %y: f32) -> i1 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %t = arith.cmpf olt, %w, %y : f32
  return %t : i1
}
