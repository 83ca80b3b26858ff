// RUN: castopt --pass=remove-redundant-casts --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// A difference between a result that depends on the rounding and one made from the unrounded value measures it.

// -----

// CHECK: kept arith.extf {{.*}}'arith.subf' relies on the rounding, as it compares results made with and without it
func.func @f(%x: vector<8xf32>) -> f32 {
  %n = arith.truncf %x : vector<8xf32> to vector<8xf16>
  %w = arith.extf %n : vector<8xf16> to vector<8xf32>
  %a = vector.reduction <add>, %x : vector<8xf32> into f32
  %b = vector.reduction <add>, %w : vector<8xf32> into f32
  %d = arith.subf %a, %b : f32
  return %d : f32
}

// -----

// CHECK: kept arith.extf {{.*}}'arith.cmpf' relies on the rounding, as it compares results made with and without it
func.func @f(%x: vector<8xf32>) -> i1 {
  %n = arith.truncf %x : vector<8xf32> to vector<8xf16>
  %w = arith.extf %n : vector<8xf16> to vector<8xf32>
  %a = vector.reduction <add>, %x : vector<8xf32> into f32
  %b = vector.reduction <add>, %w : vector<8xf32> into f32
  %c = arith.cmpf ogt, %a, %b : f32
  return %c : i1
}

// -----

// The rounding of a product is measured against the same product in f32.
// CHECK: kept arith.extf {{.*}}'arith.subf' relies on the rounding, as it compares results made with and without it
func.func @f(%x: tensor<4x4xf32>, %y: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %a = arith.truncf %x : tensor<4x4xf32> to tensor<4x4xf16>
  %b = arith.truncf %y : tensor<4x4xf32> to tensor<4x4xf16>
  %n = stablehlo.dot %a, %b : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  %w = arith.extf %n : tensor<4x4xf16> to tensor<4x4xf32>
  %p = stablehlo.dot %x, %y : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %d = arith.subf %p, %w : tensor<4x4xf32>
  return %d : tensor<4x4xf32>
}

// -----

// Both sides depend on the rounding.
// CHECK: removed arith.extf
func.func @f(%x: vector<8xf32>) -> vector<8xf32> {
  %n = arith.truncf %x : vector<8xf32> to vector<8xf16>
  %w = arith.extf %n : vector<8xf16> to vector<8xf32>
  %t = math.tanh %w : vector<8xf32>
  %h = arith.addf %x, %t : vector<8xf32>
  %s = vector.reduction <add>, %h : vector<8xf32> into f32
  %m = vector.broadcast %s : f32 to vector<8xf32>
  %d = arith.subf %h, %m : vector<8xf32>
  return %d : vector<8xf32>
}

// -----

// An unknown op may be a difference.
// CHECK: kept arith.extf {{.*}}'npu.mix' is an unknown op, and may rely on the rounding
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %r = "npu.mix"(%x, %w) : (f32, f32) -> f32
  return %r : f32
}

// -----

// A sum of one term is a copy, so the constant is taken away again.
// CHECK: kept arith.extf {{.*}}'arith.subf' relies on the rounding, as it takes away a constant
func.func @f(%x: vector<1xf32>) -> f32 {
  %k = arith.constant dense<1536.0> : vector<1xf32>
  %again = arith.constant 1536.0 : f32
  %s = arith.addf %x, %k : vector<1xf32>
  %n = arith.truncf %s : vector<1xf32> to vector<1xf16>
  %w = arith.extf %n : vector<1xf16> to vector<1xf32>
  %t = vector.reduction <add>, %w : vector<1xf32> into f32
  %d = arith.subf %t, %again : f32
  return %d : f32
}

// -----

// A constant with several numbers is added, and a negated copy after the rounding.
// CHECK: kept arith.extf {{.*}}'arith.addf' relies on the rounding, as it takes away a constant
func.func @f(%x: vector<2xf32>) -> vector<2xf32> {
  %k = arith.constant dense<[1536.0, 768.0]> : vector<2xf32>
  %again = arith.constant dense<[-1536.0, -768.0]> : vector<2xf32>
  %s = arith.addf %x, %k : vector<2xf32>
  %n = arith.truncf %s : vector<2xf32> to vector<2xf16>
  %w = arith.extf %n : vector<2xf16> to vector<2xf32>
  %d = arith.addf %w, %again : vector<2xf32>
  return %d : vector<2xf32>
}

// -----

// Both sides call one function.
// CHECK: kept arith.extf {{.*}}'arith.subf' relies on the rounding, as it compares results made with and without it
func.func private @total(%v: vector<8xf32>) -> f32 {
  %s = vector.reduction <add>, %v : vector<8xf32> into f32
  return %s : f32
}
func.func @f(%x: vector<8xf32>) -> f32 {
  %n = arith.truncf %x : vector<8xf32> to vector<8xf16>
  %w = arith.extf %n : vector<8xf16> to vector<8xf32>
  %a = call @total(%x) : (vector<8xf32>) -> f32
  %b = call @total(%w) : (vector<8xf32>) -> f32
  %d = arith.subf %a, %b : f32
  return %d : f32
}

// -----

// The rounding is in a function, and is of a scaled value.
// CHECK: kept arith.extf {{.*}}'arith.divf' relies on the rounding, as it compares results made with and without it
func.func private @rounded(%v: vector<8xf32>, %scale: vector<8xf32>) -> vector<8xf32> {
  %s = arith.mulf %v, %scale : vector<8xf32>
  %n = arith.truncf %s : vector<8xf32> to vector<8xf16>
  %w = arith.extf %n : vector<8xf16> to vector<8xf32>
  return %w : vector<8xf32>
}
func.func @f(%x: vector<8xf32>, %scale: vector<8xf32>) -> f32 {
  %w = call @rounded(%x, %scale) : (vector<8xf32>, vector<8xf32>) -> vector<8xf32>
  %a = vector.reduction <add>, %x : vector<8xf32> into f32
  %b = vector.reduction <add>, %w : vector<8xf32> into f32
  %ratio = arith.divf %a, %b : f32
  return %ratio : f32
}
