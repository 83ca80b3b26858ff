// RUN: castopt --dialect-file=%S/full.toml --pass=canonicalize --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: @attributes_that_do_not_matter
// CHECK-NEXT: return %h
func.func @attributes_that_do_not_matter(%h: f16) -> f16 {
  %wide = npu.widen %h {core = 1} : f16 to f32
  %back = "npu.narrow"(%wide) <{core = 2 : i32, unit = "vector"}> : (f32) -> f16
  return %back : f16
}

// CHECK-LABEL: @listed_pair
// CHECK-NEXT: npu.widen %b : bf16 to f64
func.func @listed_pair(%b: bf16) -> f64 {
  %single = npu.widen %b : bf16 to f32
  %double = npu.widen %single : f32 to f64
  return %double : f64
}

// CHECK-LABEL: @pair_that_is_not_listed
// CHECK-NEXT: f16 to f32
// CHECK-NEXT: f32 to f64
func.func @pair_that_is_not_listed(%h: f16) -> f64 {
  %single = npu.widen %h : f16 to f32
  %double = npu.widen %single : f32 to f64
  return %double : f64
}

// CHECK-LABEL: @input_that_is_not_listed
// CHECK: return %back
func.func @input_that_is_not_listed(%h: f16) -> f16 {
  // expected-warning @+1 {{the dialect file does not declare it from f16 to f64}}
  %double = npu.widen %h : f16 to f64
  %back = npu.narrow %double : f64 to f16
  return %back : f16
}

// The pair is one widening, but npu.widen has no attribute `unit`.
// CHECK-LABEL: @attribute_that_the_other_cast_lacks
// CHECK: npu.narrow %double
func.func @attribute_that_the_other_cast_lacks(%b: bf16) -> f32 {
  %double = npu.widen %b : bf16 to f64
  %single = npu.narrow %double {unit = "vector"} : f64 to f32
  return %single : f32
}
