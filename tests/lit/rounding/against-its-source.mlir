// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// All users would be wide, but the program measures the rounding or snaps to its grid.

// -----

// CHECK: kept arith.extf {{.*}}'arith.subf' relies on the rounding, as the value may cancel
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %r = arith.subf %x, %w : f32
  return %r : f32
}

// -----

// CHECK: kept arith.extf {{.*}}'arith.subf' relies on the rounding, as it takes away a constant
func.func @f(%x: f32) -> f32 {
  %c = arith.constant 192.0 : f32
  %d = arith.constant 192.0 : f32
  %s = arith.addf %x, %c : f32
  %n = arith.truncf %s : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %r = arith.subf %w, %d : f32
  return %r : f32
}

// -----

// CHECK: kept arith.extf {{.*}}'arith.addf' relies on the rounding, as it takes away a constant
func.func @f(%x: f32) -> f32 {
  %c = arith.constant 192.0 : f32
  %d = arith.constant 192.0 : f32
  %s = arith.subf %x, %c : f32
  %n = arith.truncf %s : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %r = arith.addf %w, %d : f32
  return %r : f32
}

// -----

// CHECK: kept arith.extf {{.*}}'arith.addf' relies on the rounding, as it takes away a constant
func.func @f(%x: f32) -> f32 {
  %c = arith.constant 192.0 : f32
  %d = arith.constant -192.0 : f32
  %s = arith.addf %x, %c : f32
  %n = arith.truncf %s : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %r = arith.addf %w, %d : f32
  return %r : f32
}

// -----

// Added twice, it is not taken away.
// CHECK: removed arith.extf
func.func @f(%x: f32) -> f32 {
  %c = arith.constant 192.0 : f32
  %d = arith.constant 192.0 : f32
  %s = arith.addf %x, %c : f32
  %n = arith.truncf %s : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %r = arith.addf %w, %d : f32
  return %r : f32
}

// -----

// The total is read in each iteration, so it is more than a sum of many terms.
// CHECK: kept arith.extf {{.*}}'arith.subf' relies on the rounding, as the value may cancel
func.func @f(%in: memref<8xf32>, %out: memref<8xf32>, %start: f32) -> f32 {
  %total = affine.for %i = 0 to 8 iter_args(%p = %start) -> f32 {
    %x = affine.load %in[%i] : memref<8xf32>
    %n = arith.truncf %x : f32 to bf16
    %w = arith.extf %n : bf16 to f32
    %next = arith.addf %p, %w : f32
    %lost = arith.subf %x, %next : f32
    affine.store %lost, %out[%i] : memref<8xf32>
    affine.yield %next : f32
  }
  return %total : f32
}

// -----

// A difference from something else measures no rounding.
// CHECK: removed arith.extf
func.func @f(%x: f32, %y: f32) -> f32 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %r = arith.subf %y, %w : f32
  return %r : f32
}

// -----

// The gate is a reciprocal, but its product with the state only makes the next state.
// CHECK: removed arith.extf
// CHECK-NOT: relies on
func.func @f(%start: f32, %x: f32, %total: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %gate = arith.divf %one, %total : f32
  %last = affine.for %i = 0 to 8 iter_args(%state = %start) -> f32 {
    %kept = arith.mulf %gate, %state : f32
    %next = arith.addf %kept, %x : f32
    %n = arith.truncf %next : f32 to bf16
    %w = arith.extf %n : bf16 to f32
    affine.yield %w : f32
  }
  return %last : f32
}
