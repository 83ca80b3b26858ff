// RUN: castopt --pass=canonicalize --split-input-file %s | FileCheck %s

// CHECK-LABEL: @operands_of_other_types
// CHECK-NEXT: arith.extsi %x : i8 to i16
// CHECK-NEXT: arith.muli %{{.*}}, %y : i16
// CHECK-NEXT: arith.trunci %z : i32 to i16
// CHECK-NEXT: arith.addi {{.*}} : i16
// CHECK-NEXT: return
func.func @operands_of_other_types(%x: i8, %y: i16, %z: i32) -> i16 {
  %a = arith.extsi %x : i8 to i32
  %b = arith.extsi %y : i16 to i32
  %p = arith.muli %a, %b : i32
  %s = arith.addi %p, %z : i32
  %n = arith.trunci %s : i32 to i16
  return %n : i16
}

// -----

// CHECK-LABEL: @wide_user_of_a_value_that_fits
// CHECK-NEXT: %m = arith.maxui %x, %y : i8
// CHECK-NEXT: %[[W:[a-z_0-9]+]] = arith.extui %m : i8 to i32
// CHECK-NEXT: return %m, %[[W]]
func.func @wide_user_of_a_value_that_fits(%x: i8, %y: i8) -> (i8, i32) {
  %a = arith.extui %x : i8 to i32
  %b = arith.extui %y : i8 to i32
  %m = arith.maxsi %a, %b : i32
  %n = arith.trunci %m : i32 to i8
  return %n, %m : i8, i32
}

// -----

// CHECK-LABEL: @sum_in_a_loop
// CHECK-NOT: i32
// CHECK: arith.addi %sum, %x : i8
// CHECK-NOT: i32
// CHECK: return
func.func @sum_in_a_loop(%x: i8, %from: index, %to: index, %step: index) -> i8 {
  %zero = arith.constant 0 : i32
  %total = scf.for %i = %from to %to step %step iter_args(%sum = %zero) -> i32 {
    %a = arith.extsi %x : i8 to i32
    %next = arith.addi %sum, %a : i32
    scf.yield %next : i32
  }
  %n = arith.trunci %total : i32 to i8
  return %n : i8
}

// -----

// CHECK-LABEL: @across_generics
// CHECK-NOT: xi32
// CHECK: arith.muli %e, %e : i8
// CHECK-NOT: arith.trunci
// CHECK: return
#each = affine_map<(i) -> (i)>
func.func @across_generics(%x: tensor<4xi8>) -> tensor<4xi8> {
  %a = arith.extsi %x : tensor<4xi8> to tensor<4xi32>
  %room = tensor.empty() : tensor<4xi32>
  %p = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]} ins(%a : tensor<4xi32>) outs(%room : tensor<4xi32>) {
  ^bb0(%e: i32, %unused: i32):
    %square = arith.muli %e, %e : i32
    linalg.yield %square : i32
  } -> tensor<4xi32>
  %n = arith.trunci %p : tensor<4xi32> to tensor<4xi8>
  return %n : tensor<4xi8>
}

// -----

// CHECK-LABEL: @rectifier
// CHECK-NOT: f32
// CHECK: arith.cmpf ugt, %x, %{{.*}} : bf16
// CHECK-NEXT: arith.select %p, %x, %{{.*}} : bf16
// CHECK-NEXT: return
func.func @rectifier(%x: bf16) -> bf16 {
  %zero = arith.constant 0.0 : f32
  %a = arith.extf %x : bf16 to f32
  %p = arith.cmpf ugt, %a, %zero : f32
  %s = arith.select %p, %a, %zero : f32
  %n = arith.truncf %s : f32 to bf16
  return %n : bf16
}

// -----

// The quotient needs all its bits, but a size is never negative, so it is not chosen.
// CHECK-LABEL: @decided_select
// CHECK: %size = tensor.dim
// CHECK-NEXT: return %size
func.func @decided_select(%t: tensor<?xf32>, %d: index, %all: i64) -> index {
  %zero = arith.constant 0 : i64
  %size = tensor.dim %t, %d : tensor<?xf32>
  %long = arith.index_cast %size : index to i64
  %is_inferred = arith.cmpi slt, %long, %zero : i64
  %rest = arith.divsi %all, %long : i64
  %s = arith.select %is_inferred, %rest, %long : i64
  %n = arith.index_cast %s : i64 to index
  return %n : index
}

// -----

// CHECK-LABEL: @undecided_select
// CHECK: arith.select
// CHECK-NEXT: return
func.func @undecided_select(%size: index, %all: i64) -> index {
  %zero = arith.constant 0 : i64
  %long = arith.index_cast %size : index to i64
  %is_inferred = arith.cmpi slt, %long, %zero : i64
  %s = arith.select %is_inferred, %all, %long : i64
  %n = arith.index_cast %s : i64 to index
  return %n : index
}

// -----

// CHECK-LABEL: @unsigned_matmul_after_a_view
// CHECK-NOT: arith.extui
// CHECK: linalg.matmul {{.*}}ins(%v, %y : tensor<2x2xi8>, tensor<2x2xi16>)
func.func @unsigned_matmul_after_a_view(%x: tensor<4xi8>, %y: tensor<2x2xi16>, %o: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %a = arith.extui %x : tensor<4xi8> to tensor<4xi32>
  %v = tensor.expand_shape %a [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %b = arith.extui %y : tensor<2x2xi16> to tensor<2x2xi32>
  %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%v, %b : tensor<2x2xi32>, tensor<2x2xi32>) outs(%o : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// -----

// CHECK-LABEL: @constant_factor_stays_wide
// CHECK: linalg.matmul ins(%x, %c : tensor<2x2xi8>, tensor<2x2xi32>)
func.func @constant_factor_stays_wide(%x: tensor<2x2xi8>, %o: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %c = arith.constant dense<3> : tensor<2x2xi32>
  %a = arith.extsi %x : tensor<2x2xi8> to tensor<2x2xi32>
  %r = linalg.matmul ins(%a, %c : tensor<2x2xi32>, tensor<2x2xi32>) outs(%o : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
