// RUN: castopt --pass='canonicalize' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: how 'tensor.expand_shape' splits 8 is known only at run time
func.func @f(%x: tensor<8xf32>, %n: index) -> tensor<?x?xf32> {
  %c = tensor.cast %x : tensor<8xf32> to tensor<?xf32>
  %r = tensor.expand_shape %c [[0, 1]] output_shape [%n, %n] : tensor<?xf32> into tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// -----

// CHECK: 'tensor.expand_shape' would have sizes that contradict each other
func.func @f(%x: tensor<8xf32>, %n: index) -> tensor<?x3xf32> {
  %c = tensor.cast %x : tensor<8xf32> to tensor<?xf32>
  %r = tensor.expand_shape %c [[0, 1]] output_shape [%n, 3] : tensor<?xf32> into tensor<?x3xf32>
  return %r : tensor<?x3xf32>
}

// -----

// CHECK: 'tensor.expand_shape' would have sizes that contradict each other
func.func @f(%x: tensor<8xf32>, %n: index) -> tensor<?x4xf32> {
  %three = arith.constant 3 : index
  %c = tensor.cast %x : tensor<8xf32> to tensor<?xf32>
  %r = tensor.expand_shape %c [[0, 1]] output_shape [%three, 4] : tensor<?xf32> into tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}

// -----

// CHECK: 'tensor.collapse_shape' would have sizes that contradict each other
func.func @f(%x: tensor<4611686018427387904x4xf32>, %n: index) -> tensor<?xf32> {
  %c = tensor.cast %x : tensor<4611686018427387904x4xf32> to tensor<?x4xf32>
  %r = tensor.collapse_shape %c [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// CHECK: 'tensor.pad' would have sizes that contradict each other
func.func @f(%x: tensor<4xf32>, %n: index, %fill: f32) -> tensor<8xf32> {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = tensor.pad %c low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : tensor<?xf32> to tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

// CHECK: 'tensor.concat' would have sizes that contradict each other
func.func @f(%x: tensor<2x4xf32>, %n: index, %y: tensor<2x5xf32>) -> tensor<4x?xf32> {
  %c = tensor.cast %x : tensor<2x4xf32> to tensor<2x?xf32>
  %r = tensor.concat dim(0) %c, %y : (tensor<2x?xf32>, tensor<2x5xf32>) -> tensor<4x?xf32>
  return %r : tensor<4x?xf32>
}

// -----

// CHECK: 'tensor.insert_slice' would have sizes that contradict each other
func.func @f(%x: tensor<4xf32>, %n: index, %y: tensor<6xf32>) -> tensor<6xf32> {
  %three = arith.constant 3 : index
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = tensor.insert_slice %c into %y[0] [%three] [1] : tensor<?xf32> into tensor<6xf32>
  return %r : tensor<6xf32>
}

// -----

// CHECK: 'tensor.insert_slice' would be out of the bounds of tensor<6xf32>
func.func @f(%x: tensor<4xf32>, %n: index, %y: tensor<6xf32>) -> tensor<6xf32> {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = tensor.insert_slice %c into %y[3] [%n] [1] : tensor<?xf32> into tensor<6xf32>
  return %r : tensor<6xf32>
}

// -----

// CHECK: the encoding of tensor<?xf32, "e"> may depend on its sizes
func.func @f(%x: tensor<2x4xf32>, %n: index) -> tensor<?xf32, "e"> {
  %c = tensor.cast %x : tensor<2x4xf32> to tensor<?x4xf32>
  %r = tensor.collapse_shape %c [[0, 1]] : tensor<?x4xf32> into tensor<?xf32, "e">
  return %r : tensor<?xf32, "e">
}

// -----

// CHECK: 'memref.collapse_shape' would join dimensions of memref<2x4xf32, strided<[8, 1]>> that are not contiguous
func.func @f(%x: memref<2x4xf32, strided<[8, 1]>>, %n: index) -> memref<?xf32, strided<[1]>> {
  %c = memref.cast %x : memref<2x4xf32, strided<[8, 1]>> to memref<?x4xf32, strided<[?, 1]>>
  %r = memref.collapse_shape %c [[0, 1]] : memref<?x4xf32, strided<[?, 1]>> into memref<?xf32, strided<[1]>>
  return %r : memref<?xf32, strided<[1]>>
}

// -----

// CHECK: 'memref.collapse_shape' would give memref<8xf32>, which does not say all that
func.func @f(%x: memref<2x4xf32>, %n: index) -> memref<?xf32, strided<[2]>> {
  %c = memref.cast %x : memref<2x4xf32> to memref<?x4xf32, strided<[?, 1]>>
  %r = memref.collapse_shape %c [[0, 1]] : memref<?x4xf32, strided<[?, 1]>> into memref<?xf32, strided<[2]>>
  return %r : memref<?xf32, strided<[2]>>
}

// -----

// CHECK: how 'tensor.collapse_shape' relates the sizes of its operands is not known
func.func @f(%x: tensor<2x4xf32>, %n: index) -> tensor<?xf32> {
  %c = tensor.cast %x : tensor<2x4xf32> to tensor<?x4xf32>
  %r = tensor.collapse_shape %c [[1, 0]] : tensor<?x4xf32> into tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// CHECK: how 'tensor.insert_slice' relates the sizes of its operands is not known
#segments = array<i32: 1, 1, 0, 1, 0>
func.func @f(%x: tensor<4xf32>, %y: tensor<6xf32>, %n: index) -> tensor<6xf32> {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = "tensor.insert_slice"(%c, %y, %n) <{operandSegmentSizes = #segments, static_offsets = array<i64: 0>, static_sizes = array<i64: -9223372036854775808>, static_strides = array<i64: 1>}> : (tensor<?xf32>, tensor<6xf32>, index) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// -----

// CHECK: the result of 'tensor.collapse_shape' would need a cast of its own
func.func @f(%x: tensor<2x4xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %c = tensor.cast %x : tensor<2x4xf32> to tensor<?x4xf32>
  %r = tensor.collapse_shape %c [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %s = tensor.collapse_shape %c [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  return %s, %r : tensor<?xf32>, tensor<?xf32>
}
