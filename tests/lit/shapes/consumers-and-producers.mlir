// RUN: castopt --pass='canonicalize' --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// CHECK-LABEL: @subview
// CHECK-NEXT: %[[V:[a-z]+]] = memref.subview {{.*}} : memref<4x8xf32, 1> to memref<2xf32, strided<[2], offset: 9>, 1>
// CHECK-NEXT: %[[C:[a-z_]+]] = memref.cast %[[V]] : {{.*}} to memref<2xf32, strided<[2], offset: ?>, 1>
// CHECK-NEXT: return %[[C]]
// WHY: by fold-cast-into-consumers
func.func @subview(%m: memref<4x8xf32, 1>) -> memref<2xf32, strided<[2], offset: ?>, 1> {
  %c = memref.cast %m : memref<4x8xf32, 1> to memref<?x?xf32, 1>
  %v = memref.subview %c[1, 1] [1, 2] [1, 2] : memref<?x?xf32, 1> to memref<2xf32, strided<[2], offset: ?>, 1>
  return %v : memref<2xf32, strided<[2], offset: ?>, 1>
}

// -----

// The cast moves past each op that its type flows through, and meets the one that undoes it.
// CHECK-LABEL: @through_destinations
// CHECK-NOT: tensor.cast
// CHECK: linalg.matmul {{.*}} outs(%{{[a-z]+}} : tensor<2x2xf32>) -> tensor<2x2xf32>
// CHECK-NOT: tensor.cast
// CHECK: return
func.func @through_destinations(%t: tensor<2x2xf32>, %s: tensor<1x2xf32>, %x: f32, %i: index) -> tensor<2x2xf32> {
  %c = tensor.cast %t : tensor<2x2xf32> to tensor<?x?xf32>
  %a = tensor.insert %x into %c[%i, %i] : tensor<?x?xf32>
  %b = tensor.insert_slice %s into %a[1, 0] [1, 2] [1, 1] : tensor<1x2xf32> into tensor<?x?xf32>
  %p = linalg.matmul ins(%t, %t : tensor<2x2xf32>, tensor<2x2xf32>) outs(%b : tensor<?x?xf32>) -> tensor<?x?xf32>
  %r = tensor.cast %p : tensor<?x?xf32> to tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// -----

// CHECK-LABEL: @readers
// CHECK-NOT: tensor<?
// CHECK: return
func.func @readers(%t: tensor<8xf32>, %i: index) -> (index, f32, tensor<2xf32>) {
  %c = tensor.cast %t : tensor<8xf32> to tensor<?xf32>
  %n = tensor.dim %c, %i : tensor<?xf32>
  %x = tensor.extract %c[%i] : tensor<?xf32>
  %s = tensor.extract_slice %c[6] [2] [1] : tensor<?xf32> to tensor<2xf32>
  return %n, %x, %s : index, f32, tensor<2xf32>
}

// -----

// CHECK-LABEL: @fill
// CHECK-SAME: %[[N:[a-z]+]]: index
// CHECK-NEXT: tensor.empty(%[[N]]) : tensor<3x?xf32>
// CHECK-NEXT: linalg.fill {{.*}} -> tensor<3x?xf32>
// CHECK-NEXT: return
// WHY: by fold-cast-into-producer
func.func @fill(%n: index, %x: f32) -> tensor<3x?xf32> {
  %e = tensor.empty(%n, %n) : tensor<?x?xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<?x?xf32>) -> tensor<?x?xf32>
  %c = tensor.cast %f : tensor<?x?xf32> to tensor<3x?xf32>
  return %c : tensor<3x?xf32>
}

// -----

// CHECK-LABEL: @stack
// CHECK-NEXT: memref.alloca() : memref<2x3xf32>
// CHECK-NEXT: "test.use"
// WHY: by allocate-in-cast-type-if-it-lowers
func.func @stack() {
  %m = memref.alloca() : memref<2x3xf32, strided<[3, 1]>>
  %c = memref.cast %m : memref<2x3xf32, strided<[3, 1]>> to memref<2x3xf32>
  "test.use"(%c) : (memref<2x3xf32>) -> ()
  return
}
