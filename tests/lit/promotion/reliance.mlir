// RUN: castopt --pass=promote-floats --split-input-file %s | FileCheck %s
// The rounding of a promoted op stays where the program relies on it, unless the op is marked.

// CHECK-LABEL: @measured
// CHECK: %[[R:.*]] = stablehlo.convert %half : (tensor<4x4xf32>) -> tensor<4x4xf16>
// CHECK: %wide = stablehlo.convert %[[R]]
func.func @measured(%a: tensor<4x4xf16>, %b: tensor<4x4xf16>) -> tensor<4x4xf32> {
  %x = stablehlo.convert %a : (tensor<4x4xf16>) -> tensor<4x4xf32>
  %y = stablehlo.convert %b : (tensor<4x4xf16>) -> tensor<4x4xf32>
  %exact = stablehlo.dot %x, %y : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %half = stablehlo.dot %a, %b : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  %wide = stablehlo.convert %half : (tensor<4x4xf16>) -> tensor<4x4xf32>
  %error = stablehlo.subtract %exact, %wide : tensor<4x4xf32>
  return %error : tensor<4x4xf32>
}

// -----

// CHECK-LABEL: @in_a_domain
// CHECK: arith.truncf %sum
func.func @in_a_domain(%p: vector<8xf16>) -> f32 {
  %sum = vector.reduction <add>, %p : vector<8xf16> into f16
  %wide = arith.extf %sum : f16 to f32
  %angle = math.acos %wide : f32
  return %angle : f32
}

// -----

// CHECK-LABEL: @marked
// CHECK: math.acos %sum
func.func @marked(%p: vector<8xf16>) -> f32 {
  %sum = vector.reduction <add>, %p {castopt.wide} : vector<8xf16> into f16
  %wide = arith.extf %sum : f16 to f32
  %angle = math.acos %wide : f32
  return %angle : f32
}

// -----

// One value is narrowed twice. Both casts are marked, so neither rounding waits for the other.
// CHECK-LABEL: @narrowed_twice
// CHECK: arith.addf %a, %a
// CHECK-NEXT: arith.mulf %sum, %b
// CHECK-NEXT: arith.truncf
// CHECK-NEXT: return
func.func @narrowed_twice(%x: f32) -> f16 {
  %a = math.exp %x : f32
  %b = math.exp %x : f32
  %first = arith.truncf %a {castopt.wide} : f32 to f16
  %second = arith.truncf %b {castopt.wide} : f32 to f16
  %sum = arith.addf %first, %first {castopt.wide} : f16
  %product = arith.mulf %sum, %second {castopt.wide} : f16
  return %product : f16
}
