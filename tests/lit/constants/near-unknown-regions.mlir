// RUN: castopt --pass='canonicalize' --split-input-file %s | FileCheck %s
// A splat is converted where its cast was, so a region that may be isolated sees no new value.

// -----

// CHECK: omp.parallel
// CHECK-NEXT: %w = arith.constant 2.5{{0*}}e+00 : f32
func.func @f(%n: index) {
  %k = arith.constant 2.5 : f16
  omp.parallel {
    %w = arith.extf %k : f16 to f32
    "x.use"(%w) : (f32) -> ()
    omp.terminator
  }
  return
}

// -----

// CHECK: %w = arith.constant 2.5{{0*}}e+00 : f32
// CHECK-NEXT: "x.region"
func.func @f() {
  %k = arith.constant 2.5 : f16
  %w = arith.extf %k : f16 to f32
  "x.region"() ({
    "x.use"(%w) : (f32) -> ()
  }) : () -> ()
  return
}
