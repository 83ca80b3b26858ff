// RUN: castopt --pass=remove-redundant-casts --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// A rounding that reaches an op such as a logarithm goes only if the operand is in its domain in any precision.

// -----

// CHECK: kept arith.extf {{.*}}'math.log' is undefined for some values
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %one = arith.constant 1.0 : f32
  %d = arith.subf %one, %w : f32
  %r = math.log %d : f32
  return %r : f32
}

// -----

// A tiny negative number rounds to zero.
// CHECK: kept arith.extf {{.*}}'math.sqrt' is undefined for some values
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %r = math.sqrt %w : f32
  return %r : f32
}

// -----

// CHECK: kept arith.extf {{.*}}'math.acos' is undefined for some values
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %r = math.acos %w : f32
  return %r : f32
}

// -----

// CHECK: kept arith.extf {{.*}}'math.powf' is undefined for some values
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %k = arith.constant 1.5 : f32
  %r = math.powf %w, %k : f32
  return %r : f32
}

// -----

// The exponent may be a fraction.
// CHECK: kept arith.extf {{.*}}'math.powf' is undefined for some values
func.func @f(%x: f32, %y: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %r = math.powf %w, %y : f32
  return %r : f32
}

// -----

// An op of an unknown dialect is known by its name.
// CHECK: kept arith.extf {{.*}}'npu.log' is undefined for some values
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %r = "npu.log"(%w) : (f32) -> f32
  return %r : f32
}

// -----

// The sign of the other term is not known.
// CHECK: kept arith.extf {{.*}}'math.rsqrt' is undefined for some values
func.func @f(%x: f32, %y: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %s = arith.mulf %w, %w : f32
  %t = arith.addf %s, %y : f32
  %r = math.rsqrt %t : f32
  return %r : f32
}

// -----

// The total becomes negative only in a later iteration.
// CHECK: kept arith.extf {{.*}}'math.sqrt' is undefined for some values
func.func @f(%x: f32, %k: index) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %s = arith.mulf %w, %w : f32
  %t = scf.for %i = %c0 to %k step %c1 iter_args(%a = %one) -> f32 {
    %b = arith.subf %a, %s : f32
    scf.yield %b : f32
  }
  %r = math.sqrt %t : f32
  return %r : f32
}

// -----

// CHECK: removed arith.extf
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %zero = arith.constant 0.0 : f32
  %m = arith.maximumf %w, %zero : f32
  %r = math.sqrt %m : f32
  return %r : f32
}

// -----

// The same maximum, as a comparison and a select.
// CHECK: removed arith.extf
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %zero = arith.constant 0.0 : f32
  %c = arith.cmpf ult, %w, %zero : f32
  %m = arith.select %c, %zero, %w : f32
  %r = math.sqrt %m : f32
  return %r : f32
}

// -----

// This select is a minimum.
// CHECK: kept arith.extf {{.*}}'math.sqrt' is undefined for some values
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %zero = arith.constant 0.0 : f32
  %c = arith.cmpf ult, %w, %zero : f32
  %m = arith.select %c, %w, %zero : f32
  %r = math.sqrt %m : f32
  return %r : f32
}

// -----

// CHECK: removed arith.extf
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %one = arith.constant 1.0 : f32
  %t = math.tanh %w : f32
  %d = arith.subf %one, %t : f32
  %r = math.sqrt %d : f32
  return %r : f32
}

// -----

// An even power is not negative.
// CHECK: removed arith.extf
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %two = arith.constant 2.0 : f32
  %p = math.powf %w, %two : f32
  %r = math.sqrt %p : f32
  return %r : f32
}

// -----

// CHECK: kept arith.extf {{.*}}'math.sqrt' is undefined for some values
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %three = arith.constant 3.0 : f32
  %p = math.powf %w, %three : f32
  %r = math.sqrt %p : f32
  return %r : f32
}

// -----

// CHECK: removed arith.extf
func.func @f(%x: vector<8xf32>) -> f32 {
  %n = arith.truncf %x : vector<8xf32> to vector<8xf16>
  %w = arith.extf %n : vector<8xf16> to vector<8xf32>
  %e = math.exp %w : vector<8xf32>
  %s = vector.reduction <add>, %e : vector<8xf32> into f32
  %r = math.log %s : f32
  return %r : f32
}

// -----

// CHECK: kept arith.extf {{.*}}'func.call' is undefined for some values
func.func private @logf(f32) -> f32
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %r = func.call @logf(%w) : (f32) -> f32
  return %r : f32
}

// -----

// The product of a vector with itself is a sum of squares.
// CHECK: removed arith.extf
func.func @f(%x: tensor<8xf32>) -> tensor<f32> {
  %n = arith.truncf %x : tensor<8xf32> to tensor<8xf16>
  %w = arith.extf %n : tensor<8xf16> to tensor<8xf32>
  %s = stablehlo.dot_general %w, %w, contracting_dims = [0] x [0] : (tensor<8xf32>, tensor<8xf32>) -> tensor<f32>
  %r = stablehlo.sqrt %s : tensor<f32>
  return %r : tensor<f32>
}
