// RUN: castopt --pass=canonicalize %s | FileCheck %s
// mlir-opt writes `none` where a cast in generic form has no flag.

// CHECK-NOT: arith.
// CHECK: return %x, %y :
func.func @f(%x: i8, %y: f16) -> (i8, f16) {
  %word = "arith.extsi"(%x) : (i8) -> i32
  %byte = "arith.trunci"(%word) <{overflowFlags = #arith.overflow<none>}> : (i32) -> i8
  %wide = "arith.extf"(%y) <{fastmath = #arith.fastmath<none>}> : (f16) -> f32
  %half = "arith.truncf"(%wide) <{fastmath = #arith.fastmath<none>}> : (f32) -> f16
  return %byte, %half : i8, f16
}
