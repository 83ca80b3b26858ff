// RUN: castopt --pass='canonicalize' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// mlir-opt refuses all of these, and castopt leaves them alone.

// -----

// CHECK: does not lay the elements out as the allocation does
func.func @f() -> memref<4xf32, 1> {
  %m = memref.alloc() : memref<4xf32>
  %c = memref.cast %m : memref<4xf32> to memref<4xf32, 1>
  return %c : memref<4xf32, 1>
}

// -----

// CHECK: the layout of 'memref.subview' is not strided
func.func @f(%m: memref<4xf32>) -> memref<2xf32, affine_map<(i) -> (i mod 2)>> {
  %c = memref.cast %m : memref<4xf32> to memref<?xf32>
  %s = memref.subview %c[0] [2] [1] : memref<?xf32> to memref<2xf32, affine_map<(i) -> (i mod 2)>>
  return %s : memref<2xf32, affine_map<(i) -> (i mod 2)>>
}

// -----

// CHECK: which dimensions 'memref.subview' drops is not clear
func.func @f(%m: memref<4x4xf32>) -> memref<2xf32, strided<[2]>> {
  %c = memref.cast %m : memref<4x4xf32> to memref<?x4xf32>
  %s = memref.subview %c[0, 0] [1, 2] [1, 1] : memref<?x4xf32> to memref<2xf32, strided<[2]>>
  return %s : memref<2xf32, strided<[2]>>
}
