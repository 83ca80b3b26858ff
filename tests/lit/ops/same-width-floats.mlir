// RUN: castopt --pass=canonicalize %s | FileCheck %s

// CHECK-LABEL: @after_a_widening
// CHECK-NEXT: %b = arith.extf %x : f8E5M2 to bf16
func.func @after_a_widening(%x: f8E5M2) -> bf16 {
  %a = arith.extf %x : f8E5M2 to f16
  %b = arith.convertf %a to_nearest_even : f16 to bf16
  return %b : bf16
}

// CHECK-LABEL: @there_and_back
// CHECK-COUNT-2: arith.convertf
func.func @there_and_back(%x: f16) -> f16 {
  %a = arith.convertf %x : f16 to bf16
  %b = arith.convertf %a : bf16 to f16
  return %b : f16
}

// MLIR 22 does not have the op.
// CHECK-LABEL: @none_is_made
// CHECK-NEXT: arith.extf
// CHECK-NEXT: arith.truncf
func.func @none_is_made(%x: f16) -> bf16 {
  %a = arith.extf %x : f16 to f32
  %b = arith.truncf %a : f32 to bf16
  return %b : bf16
}
