// RUN: castopt --pass='canonicalize' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: tensor<4xf32> and tensor<5xf32> contradict each other
func.func @f(%x: tensor<4xf32>) {
  %a = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %b = tensor.cast %a : tensor<?xf32> to tensor<5xf32>
  "test.use"(%b) : (tensor<5xf32>) -> ()
  return
}

// -----

// CHECK: tensor<4xf32> checks something that neither end does
func.func @f(%x: tensor<?xf32>) {
  %a = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
  %b = tensor.cast %a : tensor<4xf32> to tensor<*xf32>
  "test.use"(%b) : (tensor<*xf32>) -> ()
  return
}

// -----

// CHECK: has an encoding that neither end has
func.func @f(%x: tensor<4xf32>) {
  %a = tensor.cast %x : tensor<4xf32> to tensor<?xf32, "e">
  %b = tensor.cast %a : tensor<?xf32, "e"> to tensor<4xf32>
  "test.use"(%b) : (tensor<4xf32>) -> ()
  return
}

// -----

// CHECK: one of the layouts is not strided
func.func @f(%x: memref<4xf32, affine_map<(i) -> (i mod 2)>>) {
  %a = memref.cast %x : memref<4xf32, affine_map<(i) -> (i mod 2)>> to memref<?xf32, affine_map<(i) -> (i mod 2)>>
  %b = memref.cast %a : memref<?xf32, affine_map<(i) -> (i mod 2)>> to memref<4xf32, affine_map<(i) -> (i mod 2)>>
  "test.use"(%b) : (memref<4xf32, affine_map<(i) -> (i mod 2)>>) -> ()
  return
}

// -----

// CHECK: 'test.use' needs the type that it is cast to
func.func @f(%x: tensor<4xf32>) {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  "test.use"(%c) : (tensor<?xf32>) -> ()
  return
}

// -----

// CHECK: it changes the encoding
func.func @f(%x: tensor<4xf32>, %i: index) {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32, "e">
  %n = tensor.dim %c, %i : tensor<?xf32, "e">
  return
}

// -----

// CHECK: 'tensor.dim' does not take a value of rank 0
func.func @f(%x: tensor<f32>, %i: index) {
  %c = tensor.cast %x : tensor<f32> to tensor<*xf32>
  %n = tensor.dim %c, %i : tensor<*xf32>
  return
}

// -----

// CHECK: the result of 'tensor.insert' would need a cast of its own
func.func @f(%x: tensor<4xf32>, %i: index, %v: f32) {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  "test.use"(%c) : (tensor<?xf32>) -> ()
  %r = tensor.insert %v into %c[%i] : tensor<?xf32>
  "test.use"(%r) : (tensor<?xf32>) -> ()
  return
}

// -----

// CHECK: the operands of 'memref.copy' would have sizes that contradict
func.func @f(%x: memref<4xf32>, %y: memref<5xf32>) {
  %c = memref.cast %x : memref<4xf32> to memref<?xf32>
  memref.copy %c, %y : memref<?xf32> to memref<5xf32>
  return
}

// -----

// CHECK: the operands of 'linalg.generic' would have sizes that contradict
func.func @f(%x: tensor<4xf32>, %y: tensor<3xf32>) {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i * 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%c : tensor<?xf32>) outs(%y : tensor<3xf32>) { ^bb0(%in: f32, %out: f32): linalg.yield %in : f32 } -> tensor<3xf32>
  return
}

// -----

// CHECK: has an indexing map whose range is not worked out
func.func @f(%x: tensor<4xf32>, %y: tensor<3xf32>) {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 2)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%c : tensor<?xf32>) outs(%y : tensor<3xf32>) { ^bb0(%in: f32, %out: f32): linalg.yield %in : f32 } -> tensor<3xf32>
  return
}

// -----

// CHECK: the operands of 'linalg.conv_1d' would have sizes that contradict
func.func @f(%x: tensor<4xf32>, %y: tensor<3xf32>) {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = linalg.conv_1d ins(%c, %y : tensor<?xf32>, tensor<3xf32>) outs(%y : tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

// CHECK: how 'linalg.transpose' relates the sizes of its operands is not known
func.func @f(%x: tensor<4xf32>, %y: tensor<?xf32>) {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = linalg.transpose ins(%c : tensor<?xf32>) outs(%y : tensor<?xf32>) permutation = [0]
  return
}

// -----

// CHECK: 'tensor.extract_slice' would be out of the bounds of tensor<4xf32>
func.func @f(%x: tensor<4xf32>) {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = tensor.extract_slice %c[2] [3] [1] : tensor<?xf32> to tensor<3xf32>
  return
}

// -----

// CHECK: a use is in a region that may be isolated
func.func @f(%x: tensor<4xf32>, %i: index) {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  vault.sealed { %n = tensor.dim %c, %i : tensor<?xf32> }
  return
}

// -----

// CHECK: it is in another block than 'tensor.empty'
func.func @f(%n: index, %p: i1) {
  %e = tensor.empty(%n) : tensor<?xf32>
  scf.if %p { %c = tensor.cast %e : tensor<?xf32> to tensor<4xf32> }
  return
}

// -----

// CHECK: it changes the encoding
func.func @f(%n: index) {
  %e = tensor.empty(%n) : tensor<?xf32>
  %c = tensor.cast %e : tensor<?xf32> to tensor<4xf32, "e">
  return
}

// -----

// CHECK: 'linalg.fill' has other users
func.func @f(%n: index, %v: f32) {
  %e = tensor.empty(%n) : tensor<?xf32>
  %f = linalg.fill ins(%v : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %c = tensor.cast %f : tensor<?xf32> to tensor<4xf32>
  "test.use"(%f) : (tensor<?xf32>) -> ()
  return
}

// -----

// CHECK: memref<?x3xf32> is not static in its shape, strides and offset
func.func @f() {
  %m = memref.alloc() : memref<2x3xf32>
  %c = memref.cast %m : memref<2x3xf32> to memref<?x3xf32>
  return
}

// -----

// CHECK: cannot lower an allocation with an explicit layout{{.*}}--pass='fold-casted-alloc' removes it
func.func @f() {
  %m = memref.alloc() : memref<2x3xf32>
  %c = memref.cast %m : memref<2x3xf32> to memref<2x3xf32, strided<[3, 1]>>
  "test.use"(%c) : (memref<2x3xf32, strided<[3, 1]>>) -> ()
  return
}

// -----

// CHECK: 'memref.collapse_shape' needs the buffer in its own type
func.func @f() {
  %m = memref.alloc() : memref<2x3xf32>
  %c = memref.cast %m : memref<2x3xf32> to memref<2x3xf32, strided<[3, 1]>>
  "test.use"(%c) : (memref<2x3xf32, strided<[3, 1]>>) -> ()
  %v = memref.collapse_shape %m [[0, 1]] : memref<2x3xf32> into memref<6xf32>
  return
}

// -----

// CHECK: the buffer is cast to more than one type
func.func @f() {
  %m = memref.alloc() : memref<2x3xf32>
  %c = memref.cast %m : memref<2x3xf32> to memref<2x3xf32, strided<[3, 1]>>
  "test.use"(%c) : (memref<2x3xf32, strided<[3, 1]>>) -> ()
  %d = memref.cast %m : memref<2x3xf32> to memref<*xf32>
  return
}

// -----

// CHECK: a cast of the buffer is in another block than its allocation
func.func @f(%p: i1) {
  %m = memref.alloc() : memref<2x3xf32>
  scf.if %p { %c = memref.cast %m : memref<2x3xf32> to memref<2x3xf32, strided<[3, 1]>> }
  return
}
