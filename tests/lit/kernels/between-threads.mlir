// RUN: castopt --split-input-file --pass='remove-redundant-casts{sums=true}' %s | FileCheck %s --check-prefixes=CHECK,BOTH
// RUN: castopt --split-input-file --pass='remove-redundant-casts{target=rocdl}' %s | FileCheck %s --check-prefix=AMD
// RUN: castopt --split-input-file --pass=remove-redundant-casts --explain %s 2>&1 >/dev/null | FileCheck %s --check-prefix=WHY

// CHECK-LABEL: @shuffle
// CHECK-NEXT: %other, %valid = gpu.shuffle xor %x, %n, %n : f32
// CHECK-NEXT: %chosen = arith.select %valid, %other, %x : f32
// CHECK-NEXT: return %chosen
func.func @shuffle(%x: f32, %n: i32) -> f32 {
  %h = arith.truncf %x : f32 to f16
  %other, %valid = gpu.shuffle xor %h, %n, %n : f16
  %chosen = arith.select %valid, %other, %h : f16
  %w = arith.extf %chosen : f16 to f32
  return %w : f32
}

// -----

// NVIDIA shuffles only 32 or 64 bits, so these casts are how an f16 gets to another thread.
// BOTH-LABEL: @narrow_shuffle
// BOTH: "gpu.shuffle"{{.*}} : (f32, i32, i32) -> (f32, i1)
// AMD: "gpu.shuffle"{{.*}} : (f16, i32, i32) -> (f16, i1)
// WHY: the back end nvvm does not run 'gpu.shuffle' on f16
func.func @narrow_shuffle(%h: f16, %n: i32) -> f16 {
  %w = arith.extf %h : f16 to f32
  %other:2 = "gpu.shuffle"(%w, %n, %n) <{mode = #gpu<shuffle_mode up>}> : (f32, i32, i32) -> (f32, i1)
  %back = arith.truncf %other#0 : f32 to f16
  return %back : f16
}

// -----

// A thread with no partner gets any value, whatever the range of the operand is.
// CHECK-LABEL: @range
// CHECK: arith.trunci
// CHECK: arith.extui
func.func @range(%x: i32, %n: i32) -> i32 {
  %mask = arith.constant 15 : i32
  %small = arith.andi %x, %mask : i32
  %other, %valid = gpu.shuffle down %small, %n, %n : i32
  %byte = arith.trunci %other : i32 to i8
  %w = arith.extui %byte : i8 to i32
  return %w : i32
}

// -----

// `w - max(w)` is no test of `w`, as `w - w` would be.
// CHECK-LABEL: @softmax
// CHECK-NEXT: gpu.subgroup_reduce maxnumf %x cluster(size = 4, stride = 2) : (f32) -> f32
// CHECK-NEXT: gpu.all_reduce maximumf %{{.*}} uniform {} : (f32) -> f32
// CHECK-NEXT: arith.subf %x
func.func @softmax(%x: f32) -> f32 {
  %h = arith.truncf %x : f32 to f16
  %near = gpu.subgroup_reduce maxnumf %h cluster(size = 4, stride = 2) : (f16) -> f16
  %max = gpu.all_reduce maximumf %near uniform {} : (f16) -> f16
  %w = arith.extf %h : f16 to f32
  %top = arith.extf %max : f16 to f32
  %d = arith.subf %w, %top : f32
  return %d : f32
}

// -----

// CHECK-LABEL: @body
// CHECK-NEXT: gpu.all_reduce %x {
// CHECK-NEXT: ^bb0(%a: f32, %b: f32):
// CHECK-NOT: f16
// CHECK: return
func.func @body(%x: f32) -> f32 {
  %h = arith.truncf %x : f32 to f16
  %max = gpu.all_reduce %h {
  ^bb0(%a: f16, %b: f16):
    %m = arith.maximumf %a, %b : f16
    gpu.yield %m : f16
  } : (f16) -> f16
  %w = arith.extf %max : f16 to f32
  return %w : f32
}

// -----

// A sum is widened only with sums=true.
// CHECK-LABEL: @sums
// CHECK: gpu.subgroup_reduce add %{{.*}} : (f32) -> f32
// CHECK: arith.addf %a, %b : f32
// AMD-LABEL: @sums
// AMD: gpu.subgroup_reduce add %h : (f16) -> f16
// AMD: arith.addf %a, %b : f16
func.func @sums(%h: f16, %g: f16) -> (f32, f32) {
  %near = gpu.subgroup_reduce add %h : (f16) -> f16
  %w = arith.extf %near : f16 to f32
  %all = gpu.all_reduce %g {
  ^bb0(%a: f16, %b: f16):
    %sum = arith.addf %a, %b : f16
    gpu.yield %sum : f16
  } : (f16) -> f16
  %v = arith.extf %all : f16 to f32
  return %w, %v : f32, f32
}

// -----

// A sum of squares over threads is in the domain of rsqrt, whatever is rounded.
// CHECK-LABEL: @norm
// CHECK-NEXT: arith.mulf %x, %x
func.func @norm(%x: f32) -> f32 {
  %h = arith.truncf %x : f32 to f16
  %w = arith.extf %h : f16 to f32
  %square = arith.mulf %w, %w : f32
  %sum = gpu.all_reduce add %square {} : (f32) -> f32
  %scale = math.rsqrt %sum : f32
  return %scale : f32
}

// -----

// The reduction is needed in both types. It is done once, and its result is narrowed.
// CHECK-LABEL: @never_cloned
// CHECK-NEXT: gpu.subgroup_reduce maxnumf %x : (f32) -> f32
// CHECK-NOT: gpu.subgroup_reduce
// CHECK: return
func.func @never_cloned(%x: f32) -> (f16, f32) {
  %h = arith.truncf %x : f32 to f16
  %max = gpu.subgroup_reduce maxnumf %h : (f16) -> f16
  %w = arith.extf %max : f16 to f32
  return %max, %w : f16, f32
}

// -----

// Nothing reads the buffer once the load is forwarded, but other threads may wait for this one's shuffle.
// CHECK-LABEL: @never_erased
// CHECK-NOT: memref
// CHECK: gpu.shuffle
// CHECK-NEXT: return %x
func.func @never_erased(%x: f32, %g: f16, %n: i32, %i: index, %j: index) -> f32 {
  %buffer = memref.alloca() : memref<8xf16>
  %other, %valid = gpu.shuffle xor %g, %n, %n : f16
  memref.store %other, %buffer[%j] : memref<8xf16>
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %buffer[%i] : memref<8xf16>
  %loaded = memref.load %buffer[%i] : memref<8xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}

// -----

// CHECK-LABEL: @generic_form
// CHECK-NEXT: "gpu.all_reduce"(%x)
// CHECK-NEXT: (f32) -> f32
func.func @generic_form(%x: f32) -> f32 {
  %h = arith.truncf %x : f32 to f16
  %max = "gpu.all_reduce"(%h) <{op = #gpu<all_reduce_op maxnumf>}> ({
  }) : (f16) -> f16
  %w = arith.extf %max : f16 to f32
  return %w : f32
}
