// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// A widened bf16 ends in 16 bits of zero.

// -----

// CHECK: kept arith.extf {{.*}}'arith.bitcast' relies on the rounding, as it reads the bits
func.func @f(%x: f32) -> i32 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %b = arith.bitcast %w : f32 to i32
  return %b : i32
}

// -----

// Ops that change nothing do not hide it.
// CHECK: kept arith.extf {{.*}}'arith.bitcast' relies on the rounding, as it reads the bits
func.func @f(%x: f32) -> i32 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %one = arith.constant 1.0 : f32
  %zero = arith.constant -0.0 : f32
  %p = arith.mulf %one, %w : f32
  %q = arith.addf %p, %zero : f32
  %r = arith.divf %q, %one : f32
  %b = arith.bitcast %r : f32 to i32
  return %b : i32
}

// -----

// Nor does a struct.
// CHECK: kept arith.extf {{.*}}'arith.bitcast' relies on the rounding, as it reads the bits
func.func @f(%x: f32, %s: !llvm.struct<(f32)>) -> i32 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %p = llvm.insertvalue %w, %s[0] : !llvm.struct<(f32)>
  %q = llvm.extractvalue %p[0] : !llvm.struct<(f32)>
  %b = arith.bitcast %q : f32 to i32
  return %b : i32
}

// -----

// Nor a narrowing that leaves more bits than the rounding did.
// CHECK: kept arith.extf {{.*}}'arith.bitcast' relies on the rounding, as it reads the bits
func.func @f(%x: f64) -> i32 {
  %n = arith.truncf %x : f64 to bf16
  %w = arith.extf %n : bf16 to f64
  %v = arith.negf %w {castopt.keep} : f64
  %s = arith.truncf %v : f64 to f32
  %b = arith.bitcast %s : f32 to i32
  return %b : i32
}

// -----

// Stored as one type and loaded as another.
// CHECK: kept arith.extf {{.*}}'llvm.load' relies on the rounding, as it reads the bits
func.func @f(%x: f32, %p: !llvm.ptr) -> bf16 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  llvm.store %w, %p : f32, !llvm.ptr
  %low = llvm.load %p : !llvm.ptr -> bf16
  return %low : bf16
}

// -----

// An op that is not understood and gives integers may read them.
// CHECK: kept arith.extf {{.*}}'linalg.map' is an unknown op, and may rely on the rounding
func.func @f(%x: tensor<4xf32>, %e: tensor<4xi32>) -> tensor<4xi32> {
  %n = arith.truncf %x : tensor<4xf32> to tensor<4xbf16>
  %w = arith.extf %n : tensor<4xbf16> to tensor<4xf32>
  %b = linalg.map { arith.bitcast } ins(%w : tensor<4xf32>) outs(%e : tensor<4xi32>)
  return %b : tensor<4xi32>
}

// -----

// Arithmetic fills the low bits anyway.
// CHECK: removed arith.extf
func.func @f(%x: f32, %y: f32) -> i32 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %p = arith.mulf %w, %y : f32
  %b = arith.bitcast %p : f32 to i32
  return %b : i32
}
