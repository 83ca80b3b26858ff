// RUN: castopt --pass='canonicalize{calls=true}' %s | FileCheck %s
// C may call the wrapper of a private function.

// CHECK: @g(%a: f32) -> f16
func.func private @g(%a: f32) -> f16 attributes {llvm.emit_c_interface} {
  %t = arith.truncf %a : f32 to f16
  return %t : f16
}
func.func @f(%h: f16) -> f16 {
  %e = arith.extf %h : f16 to f32
  %r = call @g(%e) : (f32) -> f16
  return %r : f16
}
