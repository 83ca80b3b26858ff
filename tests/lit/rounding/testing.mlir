// RUN: castopt --pass=remove-redundant-casts --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// A test of the widened value for infinity, NaN or equality asks about the rounding, though no user keeps the narrow one.

// -----

// CHECK: kept arith.extf {{.*}}'math.isfinite' relies on the rounding, as it tests the rounded value
func.func @f(%x: f32) -> i1 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %t = math.isfinite %w : f32
  return %t : i1
}

// -----

// CHECK: kept arith.extf {{.*}}'arith.cmpf' relies on the rounding, as it tests the rounded value
func.func @f(%x: f32) -> (f32, i1) {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %zero = arith.constant 0.0 : f32
  %t = arith.cmpf oeq, %w, %zero : f32
  return %w, %t : f32, i1
}

// -----

// CHECK: kept arith.extf {{.*}}'arith.cmpf' relies on the rounding, as it tests the rounded value
func.func @f(%x: f32) -> (f32, i1) {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %inf = arith.constant 0x7F800000 : f32
  %a = math.absf %w : f32
  %t = arith.cmpf olt, %a, %inf : f32
  return %w, %t : f32, i1
}

// -----

// This is zero only for a finite value.
// CHECK: kept arith.extf {{.*}}'arith.subf' relies on the rounding, as it tests the rounded value
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %t = arith.subf %w, %w : f32
  return %t : f32
}

// -----

// CHECK: removed arith.extf
func.func @f(%x: f32, %y: f32) -> i1 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %t = arith.cmpf olt, %w, %y : f32
  return %t : i1
}

// -----

// CHECK: kept arith.extf {{.*}}'math.isfinite' relies on the rounding, as it tests the rounded value
func.func @f(%x: vector<8xf32>) -> i1 {
  %n = arith.truncf %x : vector<8xf32> to vector<8xf16>
  %w = arith.extf %n : vector<8xf16> to vector<8xf32>
  %a = math.absf %w : vector<8xf32>
  %m = vector.reduction <maximumf>, %a : vector<8xf32> into f32
  %t = math.isfinite %m : f32
  return %t : i1
}
