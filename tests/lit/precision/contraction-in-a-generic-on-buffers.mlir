// RUN: castopt --pass=remove-redundant-casts --explain %s 2>&1 | FileCheck %s
// The total is read and written through a buffer, and the generic is a contraction of f16 values all the same.

// CHECK: kept arith.extf f16 to f32: this is how a contraction of f16 values is written
#each = affine_map<(i) -> (i)>
#all = affine_map<(i) -> ()>
func.func @dot(%x: memref<8xf32>, %w: memref<8xf32>, %total: memref<f32>) {
  linalg.generic {indexing_maps = [#each, #each, #all], iterator_types = ["reduction"]} ins(%x, %w : memref<8xf32>, memref<8xf32>) outs(%total : memref<f32>) {
  ^bb0(%a: f32, %b: f32, %so_far: f32):
    %short = arith.truncf %a : f32 to f16
    %wide = arith.extf %short : f16 to f32
    %product = arith.mulf %wide, %b : f32
    %sum = arith.addf %so_far, %product : f32
    linalg.yield %sum : f32
  }
  return
}
