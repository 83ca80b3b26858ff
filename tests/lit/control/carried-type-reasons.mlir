// RUN: castopt --pass='canonicalize' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// The arms are cast from different types.
// CHECK: kept tensor.cast {{.*}}(tensor.cast at
func.func @f(%x: tensor<4xf32>, %y: tensor<5xf32>, %p: i1) -> tensor<?xf32> {
  %r = scf.if %p -> (tensor<?xf32>) {
    %a = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
    scf.yield %a : tensor<?xf32>
  } else {
    %b = tensor.cast %y : tensor<5xf32> to tensor<?xf32>
    scf.yield %b : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// -----

// One arm gives a value that arrives without its size.
// CHECK: kept tensor.cast {{.*}}(func.func at
func.func @f(%x: tensor<4xf32>, %y: tensor<?xf32>, %p: i1) -> tensor<?xf32> {
  %r = scf.if %p -> (tensor<?xf32>) {
    %a = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
    scf.yield %a : tensor<?xf32>
  } else {
    scf.yield %y : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// -----

// Each iteration computes a value of any size.
// CHECK: kept tensor.cast {{.*}}(test.step at
func.func @f(%x: tensor<4xf32>, %n: index) -> tensor<?xf32> {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = scf.for %i = %n to %n step %n iter_args(%t = %c) -> (tensor<?xf32>) {
    %next = "test.step"() : () -> tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// -----

// The result is cast to a third type.
// CHECK: no fewer casts would be left
func.func @f(%x: i32, %n: index) -> i16 {
  %c = builtin.unrealized_conversion_cast %x : i32 to i64
  %r = scf.for %i = %n to %n step %n iter_args(%t = %c) -> (i64) {
    scf.yield %t : i64
  }
  %o = builtin.unrealized_conversion_cast %r : i64 to i16
  return %o : i16
}

// -----

// The body needs the type that it is given.
// CHECK: no fewer casts would be left, as other users need the old type (test.use
func.func @f(%x: i32, %n: index) {
  %c = builtin.unrealized_conversion_cast %x : i32 to i64
  %r = scf.for %i = %n to %n step %n iter_args(%t = %c) -> (i64) {
    "test.use"(%t) : (i64) -> ()
    scf.yield %t : i64
  }
  return
}

// -----

// StableHLO's control flow carries no buffers.
// CHECK: kept builtin.unrealized_conversion_cast {{.*}}(stablehlo.return at
func.func @f(%x: memref<4xf32>, %p: tensor<i1>) -> memref<4xf32> {
  %c = builtin.unrealized_conversion_cast %x : memref<4xf32> to tensor<4xf32>
  %r = "stablehlo.if"(%p) ({
    stablehlo.return %c : tensor<4xf32>
  }, {
    stablehlo.return %c : tensor<4xf32>
  }) : (tensor<i1>) -> tensor<4xf32>
  %o = builtin.unrealized_conversion_cast %r : tensor<4xf32> to memref<4xf32>
  return %o : memref<4xf32>
}

// -----

// The insertion would be out of bounds.
// CHECK: kept tensor.cast {{.*}}(tensor.insert_slice at
func.func @f(%x: tensor<4xf32>, %y: tensor<2xf32>, %n: index) -> tensor<4xf32> {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = scf.for %i = %n to %n step %n iter_args(%t = %c) -> (tensor<?xf32>) {
    %next = tensor.insert_slice %y into %t[3] [2] [1] : tensor<2xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  %o = tensor.cast %r : tensor<?xf32> to tensor<4xf32>
  return %o : tensor<4xf32>
}

// -----

// The back edge is protected.
// CHECK: kept tensor.cast {{.*}}(scf.yield at
func.func @f(%x: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = scf.for %i = %n to %n step %n iter_args(%t = %c) -> (tensor<?xf32>) {
    scf.yield {castopt.keep} %t : tensor<?xf32>
  }
  %o = tensor.cast %r : tensor<?xf32> to tensor<4xf32>
  return %o : tensor<4xf32>
}

// -----

// The outputs of a forall are tensors.
// CHECK: kept builtin.unrealized_conversion_cast memref<4xf32> to tensor<4xf32>
func.func @f(%m: memref<4xf32>) -> memref<4xf32> {
  %t = builtin.unrealized_conversion_cast %m : memref<4xf32> to tensor<4xf32>
  %r = scf.forall (%i) in (4) shared_outs(%held = %t) -> (tensor<4xf32>) {
    scf.forall.in_parallel {
    }
  }
  %back = builtin.unrealized_conversion_cast %r : tensor<4xf32> to memref<4xf32>
  return %back : memref<4xf32>
}

// -----

// LLVM has no vectors of two dimensions.
// CHECK: kept builtin.unrealized_conversion_cast vector<2x2xf32> to vector<4xf32>
func.func @f(%v: vector<2x2xf32>) -> vector<2x2xf32> {
  %flat = builtin.unrealized_conversion_cast %v : vector<2x2xf32> to vector<4xf32>
  llvm.br ^next(%flat : vector<4xf32>)
^next(%held: vector<4xf32>):
  %back = builtin.unrealized_conversion_cast %held : vector<4xf32> to vector<2x2xf32>
  return %back : vector<2x2xf32>
}

// -----

// Either output may be 4x5, but not both. The loop may run no iteration.
// CHECK: kept tensor.cast tensor<4x5xf32> to tensor<?x?xf32>
func.func @f(%n: index, %a: tensor<4x5xf32>) -> (tensor<4x5xf32>, tensor<4x5xf32>) {
  %x = tensor.cast %a : tensor<4x5xf32> to tensor<?x?xf32>
  %r:2 = affine.for %i = 0 to %n iter_args(%h = %x, %g = %x) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
    %o:2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>], iterator_types = ["parallel", "parallel"]} outs(%h, %g : tensor<?x?xf32>, tensor<?x?xf32>) {
    ^bb0(%p: f32, %q: f32):
      linalg.yield %q, %p : f32, f32
    } -> (tensor<?x?xf32>, tensor<?x?xf32>)
    affine.yield %o#1, %o#0 : tensor<?x?xf32>, tensor<?x?xf32>
  }
  %y = tensor.cast %r#0 : tensor<?x?xf32> to tensor<4x5xf32>
  %z = tensor.cast %r#1 : tensor<?x?xf32> to tensor<4x5xf32>
  return %y, %z : tensor<4x5xf32>, tensor<4x5xf32>
}
