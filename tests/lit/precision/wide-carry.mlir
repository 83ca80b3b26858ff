// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s
// One widening gives the next iteration its addend, and this iteration's subtraction its operand.

// CHECK-LABEL: @kahan
// CHECK: arith.extf
func.func @kahan(%x: f32, %start: f32, %first: index, %n: index, %step: index) -> (f32, f32) {
  %r:2 = scf.for %i = %first to %n step %step iter_args(%sum = %start, %lost = %start) -> (f32, f32) {
    %y = arith.subf %x, %lost : f32
    %exact = arith.addf %sum, %y : f32
    %half = arith.truncf %exact : f32 to bf16
    %t = arith.extf %half : bf16 to f32
    %added = arith.subf %t, %sum : f32
    %next = arith.subf %added, %y : f32
    scf.yield %t, %next : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

// CHECK-LABEL: @to_a_grid
// CHECK: arith.extf
func.func @to_a_grid(%start: f32, %first: index, %n: index, %step: index) -> f32 {
  %big = arith.constant 1536.0 : f32
  %r = scf.for %i = %first to %n step %step iter_args(%x = %start) -> f32 {
    %moved = arith.addf %x, %big : f32
    %half = arith.truncf %moved : f32 to f16
    %t = arith.extf %half : f16 to f32
    %whole = arith.subf %t, %big : f32
    %next = math.sqrt %whole : f32
    scf.yield %next : f32
  }
  return %r : f32
}
