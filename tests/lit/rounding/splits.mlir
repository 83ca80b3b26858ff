// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// Some users keep the rounded value. The others get the wide one only if neither an op nor the caller combines the two.

// -----

// CHECK: kept arith.extf {{.*}}'math.exp' relies on the rounding, as the caller gets its result beside
func.func @f(%x: f32) -> (bf16, f32) {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %a = math.exp %n : bf16
  %b = math.exp %w : f32
  return %a, %b : bf16, f32
}

// -----

// CHECK: kept arith.extf {{.*}}'{{.*}}' relies on the rounding, as it also depends on a use that would keep
func.func @f(%x: f32, %y: f32) -> f32 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %zero = arith.constant 0.0 : bf16
  %t = arith.cmpf ogt, %n, %zero : bf16
  %r = scf.if %t -> f32 {
    %l = math.log %w : f32
    scf.yield %l : f32
  } else {
    scf.yield %y : f32
  }
  return %r : f32
}

// -----

// The same value is narrowed twice.
// CHECK: kept arith.extf {{.*}}'arith.mulf' relies on the rounding, as it also depends on a use that would keep
func.func @f(%x: f32, %c: i1) -> f32 {
  %r = scf.if %c -> f32 {
    %m = arith.truncf %x : f32 to bf16
    %e = math.exp %m : bf16
    %v = arith.extf %e : bf16 to f32
    scf.yield %v : f32
  } else {
    scf.yield %x : f32
  }
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %p = arith.mulf %w, %r : f32
  return %p : f32
}

// -----

// They meet through a global, in two functions.
// CHECK: kept arith.extf {{.*}}'{{.*}}' relies on the rounding, as it also depends on a use that would keep
memref.global "private" @g : memref<f32>
func.func private @get() -> f32 {
  %g = memref.get_global @g : memref<f32>
  %v = memref.load %g[] : memref<f32>
  return %v : f32
}
func.func @f(%x: f32) -> f32 {
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %g = memref.get_global @g : memref<f32>
  memref.store %w, %g[] : memref<f32>
  %v = func.call @get() : () -> f32
  %e = math.exp %n : bf16
  %u = arith.fptosi %e : bf16 to i32
  %k = arith.sitofp %u : i32 to f32
  %p = arith.mulf %v, %k : f32
  return %p : f32
}
