// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: castopt --pass='remove-redundant-casts{target=nvvm}' %s | FileCheck %s --check-prefixes=CHECK,GPU

// Only XLA's CPU back end fails on this dot with a wide result.
// CHECK-LABEL: @dot
// CPU: -> tensor<16x16xbf16>
// GPU-NOT: stablehlo.convert
func.func @dot(%a: tensor<16x16xbf16>) -> tensor<16x16xf32> {
  %dot = stablehlo.dot %a, %a : (tensor<16x16xbf16>, tensor<16x16xbf16>) -> tensor<16x16xbf16>
  %wide = stablehlo.convert %dot : (tensor<16x16xbf16>) -> tensor<16x16xf32>
  return %wide : tensor<16x16xf32>
}

// IREE's CPU back end has no cast from an f8 to f16.
// CHECK-LABEL: @outside_a_kernel
// CPU: f8E4M3FNUZ to f32
// GPU: f8E4M3FNUZ to f16
func.func @outside_a_kernel(%x: f8E4M3FNUZ) -> f16 {
  %w = arith.extf %x : f8E4M3FNUZ to f32
  %h = arith.truncf %w : f32 to f16
  return %h : f16
}

// A kernel runs on a GPU whatever the target is.
gpu.module @m {
  // CHECK-LABEL: @in_a_kernel
  // CHECK: f8E4M3FNUZ to f16
  gpu.func @in_a_kernel(%x: f8E4M3FNUZ) -> f16 {
    %w = arith.extf %x : f8E4M3FNUZ to f32
    %h = arith.truncf %w : f32 to f16
    gpu.return %h : f16
  }
}

// For a GPU, the stack of any function is that of one thread.
// CHECK-LABEL: @stack
// CPU: memref.alloca() : memref<64xf32>
// GPU: memref.alloca() : memref<64xf16>
func.func @stack(%x: f32, %i: index, %j: index) -> f32 {
  %buffer = memref.alloca() : memref<64xf16>
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %buffer[%i] : memref<64xf16>
  %loaded = memref.load %buffer[%j] : memref<64xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}
