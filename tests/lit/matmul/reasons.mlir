// RUN: castopt --pass='linalg-specialize-generic-ops' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: one input is extended as signed and the other as unsigned
func.func @f(%a: memref<2x2xi8>, %c: memref<2x2xi32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xi8>, memref<2x2xi8>) outs(%c : memref<2x2xi32>) {
  ^bb0(%l: i8, %r: i8, %acc: i32):
    %x = arith.extsi %l : i8 to i32
    %y = arith.extui %r : i8 to i32
    %p = arith.muli %x, %y : i32
    %s = arith.addi %acc, %p : i32
    linalg.yield %s : i32
  }
  return
}

// -----

// CHECK: an input is bitcast, which cannot be done to a buffer
func.func @f(%a: memref<2x2xf32>, %c: memref<2x2xi32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xf32>, memref<2x2xf32>) outs(%c : memref<2x2xi32>) {
  ^bb0(%l: f32, %r: f32, %acc: i32):
    %x = arith.bitcast %l : f32 to i32
    %y = arith.bitcast %r : f32 to i32
    %p = arith.muli %x, %y : i32
    %s = arith.addi %acc, %p : i32
    linalg.yield %s : i32
  }
  return
}

// -----

// CHECK: the casts of an input are not one cast
func.func @f(%a: memref<2x2xi32>, %c: memref<2x2xi32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xi32>, memref<2x2xi32>) outs(%c : memref<2x2xi32>) {
  ^bb0(%l: i32, %r: i32, %acc: i32):
    %b = arith.trunci %l : i32 to i8
    %x = arith.extsi %b : i8 to i32
    %p = arith.muli %x, %r : i32
    %s = arith.addi %acc, %p : i32
    linalg.yield %s : i32
  }
  return
}

// -----

// CHECK: an input is narrowed with a rounding mode
func.func @f(%a: memref<2x2xf64>, %c: memref<2x2xf32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xf64>, memref<2x2xf64>) outs(%c : memref<2x2xf32>) {
  ^bb0(%l: f64, %r: f64, %acc: f32):
    %x = arith.truncf %l upward : f64 to f32
    %y = arith.truncf %r : f64 to f32
    %p = arith.mulf %x, %y : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  }
  return
}

// -----

// CHECK: an input is converted in a way that a matmul does not convert
func.func @f(%a: memref<2x2xindex>, %c: memref<2x2xi32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xindex>, memref<2x2xindex>) outs(%c : memref<2x2xi32>) {
  ^bb0(%l: index, %r: index, %acc: i32):
    %x = arith.index_cast %l : index to i32
    %y = arith.index_cast %r : index to i32
    %p = arith.muli %x, %y : i32
    %s = arith.addi %acc, %p : i32
    linalg.yield %s : i32
  }
  return
}

// -----

// CHECK: its loops and indexing maps are not those of a matmul
func.func @f(%a: memref<2x2xf32>, %c: memref<2x2xf32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (k, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xf32>, memref<2x2xf32>) outs(%c : memref<2x2xf32>) {
  ^bb0(%l: f32, %r: f32, %acc: f32):
    %p = arith.mulf %l, %r : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  }
  return
}

// -----

// CHECK: its body does not end by adding to the accumulator
func.func @f(%a: memref<2x2xf32>, %c: memref<2x2xf32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xf32>, memref<2x2xf32>) outs(%c : memref<2x2xf32>) {
  ^bb0(%l: f32, %r: f32, %acc: f32):
    %p = arith.mulf %l, %r : f32
    %s = arith.subf %acc, %p : f32
    linalg.yield %s : f32
  }
  return
}

// -----

// CHECK: what it adds is not a product in the accumulator's type
func.func @f(%a: memref<2x2xf32>, %c: memref<2x2xf32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xf32>, memref<2x2xf32>) outs(%c : memref<2x2xf32>) {
  ^bb0(%l: f32, %r: f32, %acc: f32):
    %p = arith.divf %l, %r : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  }
  return
}

// -----

// CHECK: a factor is not an input, or a cast of one
func.func @f(%a: memref<2x2xf32>, %c: memref<2x2xf32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xf32>, memref<2x2xf32>) outs(%c : memref<2x2xf32>) {
  ^bb0(%l: f32, %r: f32, %acc: f32):
    %x = arith.negf %l : f32
    %p = arith.mulf %x, %r : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  }
  return
}

// -----

// CHECK: its body also has 'vector.print'
func.func @f(%a: memref<2x2xf32>, %c: memref<2x2xf32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xf32>, memref<2x2xf32>) outs(%c : memref<2x2xf32>) {
  ^bb0(%l: f32, %r: f32, %acc: f32):
    %p = arith.mulf %l, %r : f32
    vector.print %p : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  }
  return
}

// -----

// CHECK: it multiplies one input by itself
func.func @f(%a: memref<2x2xf32>, %c: memref<2x2xf32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xf32>, memref<2x2xf32>) outs(%c : memref<2x2xf32>) {
  ^bb0(%l: f32, %r: f32, %acc: f32):
    %p = arith.mulf %l, %l : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  }
  return
}

// -----

// CHECK: castopt.keep protects it
func.func @f(%a: memref<2x2xf32>, %c: memref<2x2xf32>) {
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%a, %a : memref<2x2xf32>, memref<2x2xf32>) outs(%c : memref<2x2xf32>) {
  ^bb0(%l: f32, %r: f32, %acc: f32):
    %p = arith.mulf %l, %r {castopt.keep} : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  }
  return
}
