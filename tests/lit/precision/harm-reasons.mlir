// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: tensor<8x32xf32>: XLA's CPU back end cannot run a transposed bf16 dot
func.func @f(%a: tensor<4x16x8xbf16>, %b: tensor<4x16x32xbf16>) -> tensor<8x32xf32> {
  %d = stablehlo.dot_general %a, %b, contracting_dims = [0, 1] x [0, 1] : (tensor<4x16x8xbf16>, tensor<4x16x32xbf16>) -> tensor<8x32xbf16>
  %w = stablehlo.convert %d : (tensor<8x32xbf16>) -> tensor<8x32xf32>
  return %w : tensor<8x32xf32>
}

// -----

// CHECK: the dimensions of 'stablehlo.dot' are not known
func.func @f(%a: tensor<*xbf16>, %b: tensor<*xbf16>) -> tensor<*xf32> {
  %d = stablehlo.dot %a, %b : (tensor<*xbf16>, tensor<*xbf16>) -> tensor<*xbf16>
  %w = stablehlo.convert %d : (tensor<*xbf16>) -> tensor<*xf32>
  return %w : tensor<*xf32>
}

// -----

// The dot is wide already, and the narrowing keeps the transpose out of it.
// CHECK: tensor<16x32xf32>: XLA's CPU back end cannot run a transposed bf16 dot
func.func @f(%a: tensor<16x8xbf16>, %b: tensor<8x32xbf16>) -> tensor<32x16xf32> {
  %d = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<16x8xbf16>, tensor<8x32xbf16>) -> tensor<16x32xf32>
  %n = stablehlo.convert %d : (tensor<16x32xf32>) -> tensor<16x32xbf16>
  %w = stablehlo.convert %n : (tensor<16x32xbf16>) -> tensor<16x32xf32>
  %t = stablehlo.transpose %w, dims = [1, 0] : (tensor<16x32xf32>) -> tensor<32x16xf32>
  return %t : tensor<32x16xf32>
}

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
