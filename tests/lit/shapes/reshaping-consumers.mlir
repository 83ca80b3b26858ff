// RUN: castopt --pass=canonicalize %s | FileCheck %s

// CHECK-LABEL: @collapse(
// CHECK-NEXT: %line = tensor.collapse_shape %x {{.*}} : tensor<3x5xf32> into tensor<15xf32>
// CHECK-NEXT: return %line :
func.func @collapse(%x: tensor<3x5xf32>) -> tensor<15xf32> {
  %any = tensor.cast %x : tensor<3x5xf32> to tensor<?x5xf32>
  %line = tensor.collapse_shape %any [[0, 1]] : tensor<?x5xf32> into tensor<?xf32>
  %sized = tensor.cast %line : tensor<?xf32> to tensor<15xf32>
  return %sized : tensor<15xf32>
}

// One dynamic part follows from the others, and a constant one is read.
// CHECK-LABEL: @expand(
// CHECK-NEXT: %r = tensor.expand_shape %x {{.*}} output_shape [2, 4, %m, 3] : tensor<8x?xf32> into tensor<2x4x?x3xf32>
// CHECK-NEXT: tensor.cast %r : tensor<2x4x?x3xf32> to tensor<?x?x?x3xf32>
func.func @expand(%x: tensor<8x?xf32>, %n: index, %m: index) -> tensor<?x?x?x3xf32> {
  %two = arith.constant 2 : index
  %any = tensor.cast %x : tensor<8x?xf32> to tensor<?x?xf32>
  %r = tensor.expand_shape %any [[0, 1], [2, 3]] output_shape [%two, %n, %m, 3] : tensor<?x?xf32> into tensor<?x?x?x3xf32>
  return %r : tensor<?x?x?x3xf32>
}

// CHECK-LABEL: @expand_in_generic_form(
// CHECK-NEXT: %r = "tensor.expand_shape"(%x) {{.*}} static_output_shape = array<i64: 2, 4>}> : (tensor<8xf32>) -> tensor<2x4xf32>
// CHECK-NEXT: return %r :
func.func @expand_in_generic_form(%x: tensor<8xf32>, %n: index) -> tensor<2x4xf32> {
  %any = "tensor.cast"(%x) : (tensor<8xf32>) -> tensor<?xf32>
  %r = "tensor.expand_shape"(%any, %n) <{reassociation = [[0, 1]], static_output_shape = array<i64: -9223372036854775808, 4>}> : (tensor<?xf32>, index) -> tensor<?x4xf32>
  %sized = "tensor.cast"(%r) : (tensor<?x4xf32>) -> tensor<2x4xf32>
  return %sized : tensor<2x4xf32>
}

// CHECK-LABEL: @pad(
// CHECK-NEXT: %r = tensor.pad %x low[1, %n] high[2, 0]
// CHECK: } : tensor<5x2xf32> to tensor<8x?xf32>
// CHECK-NEXT: return %r :
func.func @pad(%x: tensor<5x2xf32>, %n: index, %fill: f32) -> tensor<8x?xf32> {
  %any = tensor.cast %x : tensor<5x2xf32> to tensor<?x?xf32>
  %r = tensor.pad %any low[1, %n] high[2, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %sized = tensor.cast %r : tensor<?x?xf32> to tensor<8x?xf32>
  return %sized : tensor<8x?xf32>
}

// CHECK-LABEL: @concat_keeps_its_result(
// CHECK-NEXT: %r = tensor.concat dim(0) %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<?xf32>
// CHECK-NEXT: return %r :
func.func @concat_keeps_its_result(%x: tensor<2xf32>) -> tensor<?xf32> {
  %any = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  %r = tensor.concat dim(0) %any, %any : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @concat_removes_a_later_cast(
// CHECK-NEXT: %r = tensor.concat dim(0) %x, %y : (tensor<2x4xf32>, tensor<3x4xf32>) -> tensor<5x4xf32>
// CHECK-NEXT: %line = tensor.collapse_shape %r {{.*}} into tensor<20xf32>
// CHECK-NEXT: return %line :
func.func @concat_removes_a_later_cast(%x: tensor<2x4xf32>, %y: tensor<3x4xf32>) -> tensor<20xf32> {
  %a = tensor.cast %x : tensor<2x4xf32> to tensor<?x4xf32>
  %b = tensor.cast %y : tensor<3x4xf32> to tensor<?x4xf32>
  %r = tensor.concat dim(0) %a, %b : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %line = tensor.collapse_shape %r [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %sized = tensor.cast %line : tensor<?xf32> to tensor<20xf32>
  return %sized : tensor<20xf32>
}

// CHECK-LABEL: @insert(
// CHECK-NEXT: %r = tensor.insert_slice %x into %y[%i, 0] [1, 4] [1, %i] : tensor<4xf32> into tensor<3x12xf32>
// CHECK-NEXT: return %r :
func.func @insert(%x: tensor<4xf32>, %y: tensor<3x12xf32>, %i: index, %n: index) -> tensor<3x12xf32> {
  %part = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %whole = tensor.cast %y : tensor<3x12xf32> to tensor<?x?xf32>
  %r = tensor.insert_slice %part into %whole[%i, 0] [1, %n] [1, %i] : tensor<?xf32> into tensor<?x?xf32>
  %sized = tensor.cast %r : tensor<?x?xf32> to tensor<3x12xf32>
  return %sized : tensor<3x12xf32>
}

// CHECK-LABEL: @insert_in_parallel(
// CHECK-NOT: tensor.cast
// CHECK: tensor.parallel_insert_slice %x into %o[%i] [4] [1] : tensor<4xf32> into tensor<12xf32>
// CHECK-NOT: tensor.cast
func.func @insert_in_parallel(%x: tensor<4xf32>, %y: tensor<12xf32>, %n: index) -> tensor<12xf32> {
  %whole = tensor.cast %y : tensor<12xf32> to tensor<?xf32>
  %r = scf.forall (%i) = (0) to (12) step (4) shared_outs(%o = %whole) -> (tensor<?xf32>) {
    %part = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [%n] [1] : tensor<?xf32> into tensor<?xf32>
    }
  }
  %sized = tensor.cast %r : tensor<?xf32> to tensor<12xf32>
  return %sized : tensor<12xf32>
}

// CHECK-LABEL: @transfers(
// CHECK-NEXT: vector.transfer_read %x[%i], %fill : tensor<10xf32>, vector<4xf32>
// CHECK-NEXT: vector.transfer_write %four, %m[%i] : vector<4xf32>, memref<20xf32>
// CHECK-NEXT: %r = vector.transfer_write %four, %x[%i] : vector<4xf32>, tensor<10xf32>
// CHECK-NEXT: return %r :
func.func @transfers(%x: tensor<10xf32>, %m: memref<20xf32>, %i: index, %fill: f32) -> tensor<10xf32> {
  %any = tensor.cast %x : tensor<10xf32> to tensor<?xf32>
  %buffer = memref.cast %m : memref<20xf32> to memref<?xf32>
  %four = vector.transfer_read %any[%i], %fill : tensor<?xf32>, vector<4xf32>
  vector.transfer_write %four, %buffer[%i] : vector<4xf32>, memref<?xf32>
  %r = vector.transfer_write %four, %any[%i] : vector<4xf32>, tensor<?xf32>
  %sized = tensor.cast %r : tensor<?xf32> to tensor<10xf32>
  return %sized : tensor<10xf32>
}

// CHECK-LABEL: @buffers(
// CHECK-NEXT: memref.collapse_shape %m {{.*}} : memref<3x4xf32, 1> into memref<12xf32, 1>
// CHECK-NEXT: memref.expand_shape %s {{.*}} output_shape [2, 4] : {{.*}} into memref<2x4xf32, strided<[8, 2], offset: 3>>
// CHECK-NOT: memref.cast
func.func @buffers(%m: memref<3x4xf32, 1>, %s: memref<8xf32, strided<[2], offset: 3>>, %i: index, %n: index) {
  %a = memref.cast %m : memref<3x4xf32, 1> to memref<?x4xf32, 1>
  %b = memref.cast %s : memref<8xf32, strided<[2], offset: 3>> to memref<?xf32, strided<[?], offset: ?>>
  %line = memref.collapse_shape %a [[0, 1]] : memref<?x4xf32, 1> into memref<?xf32, 1>
  %grid = memref.expand_shape %b [[0, 1]] output_shape [%n, 4] : memref<?xf32, strided<[?], offset: ?>> into memref<?x4xf32, strided<[?, ?], offset: ?>>
  %x = memref.load %line[%i] : memref<?xf32, 1>
  memref.store %x, %grid[%i, %i] : memref<?x4xf32, strided<[?, ?], offset: ?>>
  return
}

// The loop carries the sized type. The expansion states a size, so it gets a cast, which it then takes in.
// CHECK-LABEL: @after_a_loop(
// CHECK-NOT: tensor.cast
// CHECK: scf.for {{.*}} -> (tensor<8xf32>)
// CHECK-NOT: tensor.cast
// CHECK: output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
// CHECK-NOT: tensor.cast
func.func @after_a_loop(%x: tensor<8xf32>, %v: vector<4xf32>, %n: index) -> (tensor<8xf32>, tensor<2x4xf32>) {
  %any = tensor.cast %x : tensor<8xf32> to tensor<?xf32>
  %r = scf.for %i = %n to %n step %n iter_args(%t = %any) -> (tensor<?xf32>) {
    %next = vector.transfer_write %v, %t[%i] : vector<4xf32>, tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  %line = tensor.cast %r : tensor<?xf32> to tensor<8xf32>
  %split = tensor.expand_shape %r [[0, 1]] output_shape [%n, 4] : tensor<?xf32> into tensor<?x4xf32>
  %grid = tensor.cast %split : tensor<?x4xf32> to tensor<2x4xf32>
  return %line, %grid : tensor<8xf32>, tensor<2x4xf32>
}

// A fill in generic form has a body, which it keeps.
// CHECK-LABEL: @fill_in_generic_form(
// CHECK-NEXT: tensor.empty() : tensor<3xf32>
// CHECK: linalg.yield
// CHECK-NEXT: }) : (f32, tensor<3xf32>) -> tensor<3xf32>
// CHECK-NEXT: return %full :
func.func @fill_in_generic_form(%n: index, %x: f32) -> tensor<3xf32> {
  %empty = tensor.empty(%n) : tensor<?xf32>
  %full = "linalg.fill"(%x, %empty) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f32, %out: f32):
    "linalg.yield"(%in) : (f32) -> ()
  }) : (f32, tensor<?xf32>) -> tensor<?xf32>
  %sized = tensor.cast %full : tensor<?xf32> to tensor<3xf32>
  return %sized : tensor<3xf32>
}
