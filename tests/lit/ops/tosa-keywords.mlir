// RUN: castopt --pass=canonicalize --split-input-file %s | FileCheck %s
// Versions of MLIR after 22 print the attributes of TOSA's ops as keywords.

// CHECK-LABEL: @constant
// CHECK-NEXT: tosa.const values(dense<[5.000000e-01, 2.500000e-01]> : tensor<2xf16>) : () -> tensor<2xf16>
// CHECK-NEXT: return
func.func @constant() -> tensor<2xf16> {
  %k = tosa.const values(dense<[0.5, 0.25]> : tensor<2xf32>) : () -> tensor<2xf32>
  %h = tosa.cast %k : (tensor<2xf32>) -> tensor<2xf16>
  return %h : tensor<2xf16>
}

// -----

// CHECK-LABEL: @monotone_ops
// CHECK-NEXT: tosa.clamp %x min_val(0.000000e+00 : f16) max_val(6.000000e+00 : f16) nan_mode<IGNORE>
// CHECK-NOT: f32
func.func @monotone_ops(%x: tensor<2x4xf16>) -> tensor<4x2xf16> {
  %w = tosa.cast %x : (tensor<2x4xf16>) -> tensor<2x4xf32>
  %c = tosa.clamp %w min_val(0.0 : f32) max_val(6.0 : f32) nan_mode<IGNORE> : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %m = tosa.maximum %c, %w nan_mode<IGNORE> : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %r = tosa.reverse %m axis(0) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  %t = tosa.transpose %r perms([1, 0]) : (tensor<2x4xf32>) -> tensor<4x2xf32>
  %y = tosa.cast %t : (tensor<4x2xf32>) -> tensor<4x2xf16>
  return %y : tensor<4x2xf16>
}

// -----

// The axis gives the range of an argmax.
// CHECK-LABEL: @argmax
// CHECK: return %at
func.func @argmax(%x: tensor<2x100xf32>) -> tensor<2xi32> {
  %at = tosa.argmax %x axis(1) : (tensor<2x100xf32>) -> tensor<2xi32>
  %byte = tosa.cast %at : (tensor<2xi32>) -> tensor<2xi8>
  %y = tosa.cast %byte : (tensor<2xi8>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}

// -----

// A keyword that the op's definition does not list may change what it does.
// CHECK-LABEL: @unsigned_input
// CHECK-NEXT: tosa.cast %x input_unsigned(true) : (tensor<4xi8>) -> tensor<4xi16>
// CHECK-NEXT: tosa.cast %short
func.func @unsigned_input(%x: tensor<4xi8>) -> tensor<4xi32> {
  %short = tosa.cast %x input_unsigned(true) : (tensor<4xi8>) -> tensor<4xi16>
  %y = tosa.cast %short : (tensor<4xi16>) -> tensor<4xi32>
  return %y : tensor<4xi32>
}
