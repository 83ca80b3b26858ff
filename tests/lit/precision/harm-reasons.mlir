// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: no back end is known to run 'linalg.matmul' from f16 to tf32
func.func @f(%a: tensor<4x4xf16>) -> tensor<4x4xtf32> {
  %zero = arith.constant dense<0.0> : tensor<4x4xf16>
  %d = linalg.matmul ins(%a, %a : tensor<4x4xf16>, tensor<4x4xf16>) outs(%zero : tensor<4x4xf16>) -> tensor<4x4xf16>
  %w = arith.extf %d : tensor<4x4xf16> to tensor<4x4xtf32>
  return %w : tensor<4x4xtf32>
}

// -----

// CHECK: the condition of 'scf.while' depends on the rounding
func.func @f(%x: f32, %limit: f32) -> f32 {
  %r = scf.while (%held = %x) : (f32) -> f32 {
    %more = arith.cmpf olt, %held, %limit : f32
    scf.condition(%more) %held : f32
  } do {
  ^bb0(%now: f32):
    %grown = arith.mulf %now, %now : f32
    %short = arith.truncf %grown : f32 to f16
    %next = arith.extf %short : f16 to f32
    scf.yield %next : f32
  }
  return %r : f32
}

// -----

// CHECK: the alignment of 'memref.alloca' is written in a way that cannot be changed
#alignment = 16 : i64
func.func @f(%x: f32, %i: index, %j: index) -> f32 {
  %m = memref.alloca() {alignment = #alignment} : memref<4xf16>
  %short = arith.truncf %x : f32 to f16
  memref.store %short, %m[%i] : memref<4xf16>
  %read = memref.load %m[%j] : memref<4xf16>
  %wide = arith.extf %read : f16 to f32
  return %wide : f32
}
