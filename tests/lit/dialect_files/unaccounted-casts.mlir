// RUN: castopt --dialect-file=%S/plain.toml --pass=remove-redundant-casts --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: @attributes
// CHECK: return %low, %high, %same, %double, %marked
func.func @attributes(%x: f32, %h: f16) -> (f16, f16, f32, f64, f16) {
  // expected-warning @+1 {{'npu.narrow' is left alone: the dialect file does not account for 'round' (and 1 more like it)}}
  %low = npu.narrow %x {round = "down"} : f32 to f16
  %high = npu.narrow %x {round = "up"} : f32 to f16
  %same = npu.widen %low : f16 to f32
  // expected-warning @+1 {{does not account for 'scale' [from model.py:3:7]}}
  %single = "npu.widen"(%h) <{scale = 0.5 : f32}> : (f16) -> f32 loc("model.py":3:7)
  %double = "npu.widen"(%single) : (f32) -> f64
  // expected-warning @+1 {{does not account for 'npu.bias'}}
  %biased = npu.widen %h {npu.bias = 1.0} : f16 to f32
  %marked = npu.narrow %biased : f32 to f16
  return %low, %high, %same, %double, %marked : f16, f16, f32, f64, f16
}

// The flags of arith mean nothing to a declared cast.
// CHECK-LABEL: @flags
// CHECK: return %back, %wide
func.func @flags(%i: i32, %x: f32) -> (i32, f32) {
  // expected-warning @+1 {{does not account for 'overflow'}}
  %short = npu.cut %i overflow<nsw> : i32 to i8
  %back = npu.extend %short : i8 to i32
  // expected-warning @+1 {{does not account for 'stochastic'}}
  %half = npu.narrow %x stochastic : f32 to f16
  %wide = npu.widen %half : f16 to f32
  return %back, %wide : i32, f32
}

// CHECK-LABEL: @operands
// CHECK: return %back
func.func @operands(%h: f16, %scale: f32) -> f16 {
  // expected-warning @+1 {{the dialect file does not account for operand 2}}
  %wide = "npu.widen"(%h, %scale) : (f16, f32) -> f32
  %back = npu.narrow %wide : f32 to f16
  return %back : f16
}

// CHECK-LABEL: @syntax
// CHECK: return %back
func.func @syntax(%h: f16) -> f16 {
  // expected-warning @+1 {{it is not written in a 'syntax' that the dialect file declares for it}}
  %wide = npu.widen %h : f32
  %back = npu.narrow %wide : f32 to f16
  return %back : f16
}

// CHECK-LABEL: @plain
// CHECK-NEXT: return %h
func.func @plain(%h: f16) -> f16 {
  %wide = npu.widen %h : f16 to f32
  %back = "npu.narrow"(%wide) : (f32) -> f16
  return %back : f16
}

// The buffer changes between the two casts.
// CHECK-LABEL: @memory
// CHECK: return %before, %after
func.func @memory(%m: memref<f16>, %h: f16) -> (memref<f32>, memref<f32>) {
  // expected-warning @+1 {{it works on memrefs}}
  %before = npu.widen %m : memref<f16> to memref<f32>
  memref.store %h, %m[] : memref<f16>
  %after = npu.widen %m : memref<f16> to memref<f32>
  return %before, %after : memref<f32>, memref<f32>
}
