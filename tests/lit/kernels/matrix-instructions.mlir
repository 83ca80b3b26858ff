// RUN: castopt --split-input-file --pass=remove-redundant-casts %s | FileCheck %s
// RUN: castopt --split-input-file --pass=remove-redundant-casts --explain %s 2>&1 >/dev/null | FileCheck %s --check-prefix=WHY
// RUN: castopt --split-input-file --pass='promote-floats{ops=all}' %s | FileCheck %s --check-prefix=PROMOTED

// CHECK-LABEL: @rdna4
// CHECK: amdgpu.wmma 16x16x16 %a * %a + %{{.*}} : vector<8xf16>, vector<8xf16>, vector<8xf32>
// CHECK-NEXT: return
// Promotion would like f32 inputs, which no instruction of this shape has.
// PROMOTED-LABEL: @rdna4
// PROMOTED: amdgpu.wmma {{.*}} : vector<8xf16>, vector<8xf16>, vector<8xf32>
func.func @rdna4(%x: vector<8xf32>) -> vector<8xf32> {
  %zero = arith.constant dense<0.0> : vector<8xf16>
  %a = arith.truncf %x : vector<8xf32> to vector<8xf16>
  %d = amdgpu.wmma 16x16x16 %a * %a + %zero : vector<8xf16>, vector<8xf16>, vector<8xf16>
  %w = arith.extf %d : vector<8xf16> to vector<8xf32>
  return %w : vector<8xf32>
}

// -----

// RDNA3 uses every other element of a 16-bit accumulator, so its f32 accumulator is half as long.
// CHECK-LABEL: @rdna3
// CHECK: vector<16xf16>, vector<16xf16>, vector<8xf16>
// WHY: 'amdgpu.wmma' cannot accumulate these inputs in f32
// PROMOTED-LABEL: @rdna3
// PROMOTED: vector<16xf16>, vector<16xf16>, vector<8xf16>
func.func @rdna3(%a: vector<16xf16>) -> vector<8xf32> {
  %zero = arith.constant dense<0.0> : vector<8xf16>
  %d = amdgpu.wmma 16x16x16 %a * %a + %zero : vector<16xf16>, vector<16xf16>, vector<8xf16>
  %w = arith.extf %d : vector<8xf16> to vector<8xf32>
  return %w : vector<8xf32>
}

// -----

// The same types with a depth of 32 are an instruction of gfx1250, which uses every element.
// CHECK-LABEL: @gfx1250
// CHECK: (vector<16xbf16>, vector<16xbf16>, vector<8xf32>) -> vector<8xf32>
func.func @gfx1250(%a: vector<16xbf16>) -> vector<8xf32> {
  %zero = arith.constant dense<0.0> : vector<8xbf16>
  %d = "amdgpu.wmma"(%a, %a, %zero) <{k = 32 : i32, m = 16 : i32, n = 16 : i32}> : (vector<16xbf16>, vector<16xbf16>, vector<8xbf16>) -> vector<8xbf16>
  %w = arith.extf %d : vector<8xbf16> to vector<8xf32>
  return %w : vector<8xf32>
}

// -----

!A = !gpu.mma_matrix<16x16xf16, "AOp">
!B = !gpu.mma_matrix<16x16xf16, "BOp">
!C = !gpu.mma_matrix<16x16xf16, "COp">
!Wide = !gpu.mma_matrix<16x16xf32, "COp">

// CHECK-LABEL: @matrices
// CHECK: gpu.subgroup_mma_constant_matrix %{{.*}} : !gpu.mma_matrix<16x16xf32, "COp">
// CHECK: gpu.subgroup_mma_compute %a, %b, %c : !A, !B -> !gpu.mma_matrix<16x16xf32, "COp">
// CHECK-NOT: extf
// CHECK: gpu.subgroup_mma_store_matrix %relu
// No cast narrows a matrix, so promotion leaves it alone.
// PROMOTED-LABEL: @matrices
// PROMOTED: !A, !B -> !C
func.func @matrices(%in: memref<64x64xf16>, %out: memref<64x64xf32>, %i: index, %n: index) {
  %zero = arith.constant 0.0 : f16
  %zeros = gpu.subgroup_mma_constant_matrix %zero : !C
  %sum = scf.for %k = %i to %n step %n iter_args(%c = %zeros) -> !C {
    %a = gpu.subgroup_mma_load_matrix %in[%i, %k] {leadDimension = 64 : index} : memref<64x64xf16> -> !A
    %b = gpu.subgroup_mma_load_matrix %in[%k, %i] {leadDimension = 64 : index} : memref<64x64xf16> -> !B
    %d = gpu.subgroup_mma_compute %a, %b, %c : !A, !B -> !C
    scf.yield %d : !C
  }
  %relu = gpu.subgroup_mma_elementwise maxf %sum, %zeros : (!C, !C) -> !C
  %w = gpu.subgroup_mma_elementwise extf %relu : (!C) -> !Wide
  gpu.subgroup_mma_store_matrix %w, %out[%i, %i] {leadDimension = 64 : index} : !Wide, memref<64x64xf32>
  return
}

// The sizes of an input matrix go with its type.
// CHECK-LABEL: @input_matrix
// CHECK: gpu.subgroup_mma_constant_matrix %h : !A
// WHY: 'gpu.subgroup_mma_constant_matrix' may not take f32
func.func @input_matrix(%x: f32) -> !gpu.mma_matrix<16x16xf32, "AOp"> {
  %h = arith.truncf %x : f32 to f16
  %a = gpu.subgroup_mma_constant_matrix %h : !A
  %w = gpu.subgroup_mma_elementwise extf %a : (!A) -> !gpu.mma_matrix<16x16xf32, "AOp">
  return %w : !gpu.mma_matrix<16x16xf32, "AOp">
}

// -----

// Here the accumulator has another type than the result, so the two cannot change together.
// CHECK-LABEL: @mixed
// CHECK: vector<2x2xf32>) -> vector<2x2xf16>
func.func @mixed(%a: vector<4x2xf16>, %b: vector<2x2xf16>, %c: vector<2x2xf32>) -> vector<2x2xf32> {
  %d = nvgpu.mma.sync(%a, %b, %c) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf32>) -> vector<2x2xf16>
  %w = arith.extf %d : vector<2x2xf16> to vector<2x2xf32>
  return %w : vector<2x2xf32>
}
