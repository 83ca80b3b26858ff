// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s

// Both versions leave as they are.
// CHECK-LABEL: @adjacent
// CHECK: memref.store %h
// CHECK-NEXT: return %x
func.func @adjacent(%x: f32, %y: f32, %g: f16, %a: memref<8xf16>, %b: memref<8xf16>, %i: index, %j: index) -> f32 {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  %loaded = memref.load %a[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}

// The caller gets the rounded value, and what it lacks of `y`.
// CHECK-LABEL: @caller_meets_both
// CHECK: arith.extf
func.func @caller_meets_both(%x: f32, %y: f32, %g: f16, %a: memref<8xf16>, %b: memref<8xf16>, %i: index, %j: index) -> f32 {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  %loaded = memref.load %a[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  %rest = arith.subf %y, %w : f32
  return %rest : f32
}

// The rounded value is overwritten before anything else reads it, so its store goes too.
// CHECK-LABEL: @in_place
// CHECK-NEXT: %sum = arith.addf %x, %y
// CHECK-NEXT: arith.truncf %sum
// CHECK-NEXT: memref.store
func.func @in_place(%x: f32, %y: f32, %g: f16, %a: memref<8xf16>, %b: memref<8xf16>, %i: index, %j: index) -> f32 {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  %loaded = memref.load %a[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  %sum = arith.addf %w, %y : f32
  %r = arith.truncf %sum : f32 to f16
  memref.store %r, %a[%i] : memref<8xf16>
  return %y : f32
}

// The two arguments may be one buffer.
// CHECK-LABEL: @read_before_overwritten
// CHECK: memref.store %h
func.func @read_before_overwritten(%x: f32, %y: f32, %g: f16, %a: memref<8xf16>, %b: memref<8xf16>, %i: index, %j: index) -> f32 {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  %loaded = memref.load %a[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  %sum = arith.addf %w, %y : f32
  %r = arith.truncf %sum : f32 to f16
  %seen = memref.load %b[%j] : memref<8xf16>
  memref.store %r, %a[%i] : memref<8xf16>
  memref.store %seen, %b[%i] : memref<8xf16>
  return %y : f32
}

// The first store stays in case the bias is the same buffer, but the caller never sees what it stores.
// CHECK-LABEL: @bias_before_overwritten
// CHECK: memref.store %h
// CHECK: arith.addf %x, %bias
func.func @bias_before_overwritten(%x: f32, %a: memref<8xf16>, %biases: memref<8xf32>, %i: index) {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  %loaded = memref.load %a[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  %bias = memref.load %biases[%i] : memref<8xf32>
  %sum = arith.addf %w, %bias : f32
  %r = arith.truncf %sum : f32 to f16
  memref.store %r, %a[%i] : memref<8xf16>
  return
}

// CHECK-LABEL: @own_buffer_read_before_overwritten
// CHECK: arith.addf %w, %y
func.func @own_buffer_read_before_overwritten(%x: f32, %y: f32, %a: memref<8xf16>, %i: index, %j: index) -> f16 {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  %loaded = memref.load %a[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  %seen = memref.load %a[%j] : memref<8xf16>
  %sum = arith.addf %w, %y : f32
  %r = arith.truncf %sum : f32 to f16
  memref.store %r, %a[%i] : memref<8xf16>
  return %seen : f16
}

// CHECK-LABEL: @store_between
// CHECK: arith.extf
func.func @store_between(%x: f32, %y: f32, %g: f16, %a: memref<8xf16>, %b: memref<8xf16>, %i: index, %j: index) -> f32 {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  memref.store %g, %b[%j] : memref<8xf16>
  %loaded = memref.load %a[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}

// After a barrier, the load may see what another thread has stored.
// CHECK-LABEL: @barrier
// CHECK: arith.extf
func.func @barrier(%x: f32, %y: f32, %g: f16, %a: memref<8xf16>, %b: memref<8xf16>, %i: index, %j: index) -> f32 {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  gpu.barrier
  %loaded = memref.load %a[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}

// These braces could also be read as a list of attributes.
// CHECK-LABEL: @barrier_alone_in_a_region
// CHECK: arith.extf
func.func @barrier_alone_in_a_region(%x: f32, %a: memref<8xf16>, %i: index, %p: i1) -> f32 {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  scf.if %p { gpu.barrier } {loom.tight}
  %loaded = memref.load %a[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}

// These ops have attributes where a loop has its body.
// CHECK-LABEL: @attribute_in_place_of_a_body
// CHECK: linalg.map {{.*}} {loom.tight}
// CHECK: scf.index_switch %i {loom.tight}
func.func @attribute_in_place_of_a_body(%x: f32, %a: memref<8xf32>, %i: index) -> f32 {
  linalg.map { math.exp } ins(%a : memref<8xf32>) outs(%a : memref<8xf32>) {loom.tight}
  %h = arith.truncf %x : f32 to f16
  scf.index_switch %i {loom.tight} default { scf.yield }
  %w = arith.extf %h : f16 to f32
  return %w : f32
}

// CHECK-LABEL: @reduction_between
// CHECK: arith.extf
func.func @reduction_between(%x: f32, %y: f32, %g: f16, %a: memref<8xf16>, %b: memref<8xf16>, %i: index, %j: index) -> f32 {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  %sum = gpu.all_reduce add %y {} : (f32) -> f32
  %loaded = memref.load %a[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}

// CHECK-LABEL: @other_place
// CHECK: arith.extf
func.func @other_place(%x: f32, %y: f32, %g: f16, %a: memref<8xf16>, %b: memref<8xf16>, %i: index, %j: index) -> f32 {
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %a[%i] : memref<8xf16>
  %loaded = memref.load %a[%j] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}

// A transfer is forwarded only if it is in bounds and has no mask.
// CHECK-LABEL: @transfers
// CHECK: return %x, %masked_wide
func.func @transfers(%x: vector<4xf32>, %a: memref<8xf16>, %i: index, %mask: vector<4xi1>) -> (vector<4xf32>, vector<4xf32>) {
  %zero = arith.constant 0.0 : f16
  %h = arith.truncf %x : vector<4xf32> to vector<4xf16>
  vector.transfer_write %h, %a[%i] {in_bounds = [true]} : vector<4xf16>, memref<8xf16>
  %whole = vector.transfer_read %a[%i], %zero {in_bounds = [true]} : memref<8xf16>, vector<4xf16>
  %masked = vector.transfer_read %a[%i], %zero, %mask {in_bounds = [true]} : memref<8xf16>, vector<4xf16>
  %whole_wide = arith.extf %whole : vector<4xf16> to vector<4xf32>
  %masked_wide = arith.extf %masked : vector<4xf16> to vector<4xf32>
  return %whole_wide, %masked_wide : vector<4xf32>, vector<4xf32>
}
