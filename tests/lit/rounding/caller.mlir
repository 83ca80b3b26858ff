// RUN: castopt --pass=remove-redundant-casts --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// The caller may combine whatever a function returns, stores in its arguments or passes to other code.

// -----

// CHECK: kept arith.extf {{.*}}'arith.subf' relies on the rounding, as the caller gets
func.func @f(%x: f32, %y: f32) -> (f16, f32) {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %d = arith.subf %y, %w : f32
  return %n, %d : f16, f32
}

// -----

// CHECK: kept arith.extf {{.*}}'math.tanh' relies on the rounding, as the caller gets
func.func @f(%x: f32) -> (f16, f32) {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %t = math.tanh %n : f16
  return %t, %w : f16, f32
}

// -----

// CHECK: kept arith.extf {{.*}}'math.exp' relies on the rounding, as the caller gets
func.func @f(%x: f32, %out: memref<f16>) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  memref.store %n, %out[] : memref<f16>
  %e = math.exp %w : f32
  return %e : f32
}

// -----

// CHECK: kept arith.extf {{.*}}'math.exp' relies on the rounding, as the caller gets
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  "npu.send"(%n) : (f16) -> ()
  %e = math.exp %w : f32
  return %e : f32
}

// -----

// Both leave as they are.
// CHECK: removed arith.extf
func.func @f(%x: f32) -> (f16, f32) {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  return %n, %w : f16, f32
}

// -----

// The narrow version never leaves.
// CHECK: removed arith.extf
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %unused = math.tanh %n : f16
  %e = math.exp %w : f32
  return %e : f32
}
