// RUN: castopt --pass=canonicalize --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY --input-file=%t

// Index arithmetic on symbols is a symbol, also in a loop. A cast from i32 in a loop is not.
// CHECK-LABEL: @bound_of_an_affine_loop
// CHECK: %n = arith.minsi %x, %y : index
func.func @bound_of_an_affine_loop(%m: memref<8x64xf32>, %a: i32, %b: i32, %o: memref<8xi32>, %v: f32) {
  %x = arith.index_cast %a : i32 to index
  %y = arith.index_cast %b : i32 to index
  affine.for %i = 0 to 8 {
    %n = arith.minsi %x, %y : index
    affine.for %j = 0 to %n {
      affine.store %v, %m[%i, %j] : memref<8x64xf32>
    }
    %t = arith.index_cast %n : index to i32
    affine.store %t, %o[%i] : memref<8xi32>
  }
  return
}

// -----

// CHECK-LABEL: @subscript_computed_from_it
// CHECK: %n = "arith.minsi"(%x, %y) : (index, index) -> index
func.func @subscript_computed_from_it(%m: memref<?xi32>, %a: i32, %b: i32, %step: index, %p: i1) {
  %x = arith.index_cast %a : i32 to index
  %y = arith.index_cast %b : i32 to index
  scf.if %p {
    %n = "arith.minsi"(%x, %y) : (index, index) -> index
    %t = arith.index_cast %n : index to i32
    %at = affine.apply affine_map<()[s0, s1] -> (s0 + s1)>()[%n, %step]
    "affine.store"(%t, %m, %at) <{map = affine_map<()[s0] -> (s0)>}> : (i32, memref<?xi32>, index) -> ()
  }
  return
}

// -----

// Directly in the function any value is a symbol.
// CHECK-LABEL: @bound_made_outside_the_loops
// CHECK: %n = arith.minsi %a, %b : i32
func.func @bound_made_outside_the_loops(%m: memref<64xi32>, %a: i32, %b: i32) {
  %x = arith.index_cast %a : i32 to index
  %y = arith.index_cast %b : i32 to index
  %n = arith.minsi %x, %y : index
  %t = arith.index_cast %n : index to i32
  affine.for %j = 0 to %n {
    affine.store %t, %m[%j] : memref<64xi32>
  }
  return
}

// -----

// implicitVal has the tensor's element type, so this encoding fits no tensor of f16.
// CHECK-LABEL: @encoding_that_names_its_element_type
// CHECK: -> tensor<8xf32, #sparse>
// WHY: the encoding of tensor<8xf32, #sparse> names its element type
#sparse = #sparse_tensor.encoding<{map = (d0) -> (d0 : compressed), implicitVal = 0.0 : f32}>
func.func @encoding_that_names_its_element_type(%a: tensor<4xf16>, %i: index) -> f16 {
  %w = arith.extf %a : tensor<4xf16> to tensor<4xf32>
  %c = tensor.concat dim(0) %w, %w : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32, #sparse>
  %x = tensor.extract %c[%i] : tensor<8xf32, #sparse>
  %t = arith.truncf %x : f32 to f16
  return %t : f16
}

// -----

// CHECK-LABEL: @encoding_that_does_not
// CHECK: -> tensor<8xf16, #sparse>
#sparse = #sparse_tensor.encoding<{map = (d0) -> (d0 : compressed), posWidth = 32}>
func.func @encoding_that_does_not(%a: tensor<4xf16>, %i: index) -> f16 {
  %w = arith.extf %a : tensor<4xf16> to tensor<4xf32>
  %c = tensor.concat dim(0) %w, %w : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32, #sparse>
  %x = tensor.extract %c[%i] : tensor<8xf32, #sparse>
  %t = arith.truncf %x : f32 to f16
  return %t : f16
}

// -----

// To MLIR this layout is not the identity.
// CHECK-LABEL: @layout_with_an_unused_symbol
// CHECK-NEXT: memref.alloca() : memref<4xf32>
// CHECK-NEXT: memref.cast
#m = affine_map<(d0)[s0] -> (d0)>
func.func @layout_with_an_unused_symbol() -> memref<4xf32, #m> {
  %m = memref.alloca() : memref<4xf32>
  %c = memref.cast %m : memref<4xf32> to memref<4xf32, #m>
  return %c : memref<4xf32, #m>
}

// -----

// MLIR 22 cannot read %r#1 among the case operands of llvm.switch, as it cannot in cf.switch.
// CHECK-LABEL: @switch_given_one_of_several_results
// CHECK-NEXT: %[[FIRST:[a-z_0-9]+]], %[[SECOND:[a-z_0-9]+]] = call @two()
// CHECK-NEXT: llvm.switch %k : i32, ^join(%[[FIRST]] : i8)
// CHECK-SAME: 1: ^join(%[[SECOND]] : i8)
func.func private @two() -> (i8, i8)
func.func @switch_given_one_of_several_results(%k: i32) -> i8 {
  %r:2 = call @two() : () -> (i8, i8)
  %a = arith.extsi %r#0 : i8 to i32
  %b = arith.extsi %r#1 : i8 to i32
  llvm.switch %k : i32, ^join(%a : i32) [
    1: ^join(%b : i32)
  ]
^join(%v: i32):
  %t = arith.trunci %v : i32 to i8
  return %t : i8
}

// -----

// `-> %state` ties the result to an argument. It is no use of a value before its definition.
// CHECK-LABEL: @tied_result
// CHECK-SAME: -> %state {
// CHECK-NEXT: flow.tensor.clone %state : tensor<4xf16>
util.func public @tied_result(%state: tensor<4xf16>) -> %state {
  %wide = arith.extf %state : tensor<4xf16> to tensor<4xf32>
  %copy = flow.tensor.clone %wide : tensor<4xf32>
  %half = arith.truncf %copy : tensor<4xf32> to tensor<4xf16>
  util.return %half : tensor<4xf16>
}

// -----

// CHECK-LABEL: @tied_among_several_results
// CHECK-NEXT: util.return %n, %state
util.func public @tied_among_several_results(%n: i8, %state: tensor<4xf16>) -> (i8, %state as tensor<4xf16>) {
  %wide = arith.extf %state : tensor<4xf16> to tensor<4xf32>
  %half = arith.truncf %wide : tensor<4xf32> to tensor<4xf16>
  util.return %n, %half : i8, tensor<4xf16>
}

// -----

// The first two extend as signed whatever the attribute says. Witness: 200 * 2 would become -56 * 2.
// CHECK-LABEL: @cast_attribute_that_is_ignored
// CHECK: linalg.batch_reduce_matmul {{.*}} ins(%x, %x : tensor<1x1x1xi32>
// CHECK: linalg.dot {{.*}} ins(%y, %y : tensor<4xi32>
// CHECK: linalg.matmul {{.*}} ins(%m, %m : tensor<1x1xi8>
func.func @cast_attribute_that_is_ignored(
    %a: tensor<1x1x1xi8>, %v: tensor<4xi8>, %m: tensor<1x1xi8>, %c: tensor<1x1xi32>, %s: tensor<i32>
) -> (tensor<1x1xi32>, tensor<i32>, tensor<1x1xi32>) {
  %x = arith.extui %a : tensor<1x1x1xi8> to tensor<1x1x1xi32>
  %0 = linalg.batch_reduce_matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%x, %x : tensor<1x1x1xi32>, tensor<1x1x1xi32>) outs(%c : tensor<1x1xi32>) -> tensor<1x1xi32>
  %y = arith.extui %v : tensor<4xi8> to tensor<4xi32>
  %1 = linalg.dot {cast = #linalg.type_fn<cast_unsigned>} ins(%y, %y : tensor<4xi32>, tensor<4xi32>) outs(%s : tensor<i32>) -> tensor<i32>
  %z = arith.extui %m : tensor<1x1xi8> to tensor<1x1xi32>
  %2 = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%z, %z : tensor<1x1xi32>, tensor<1x1xi32>) outs(%c : tensor<1x1xi32>) -> tensor<1x1xi32>
  return %0, %1, %2 : tensor<1x1xi32>, tensor<i32>, tensor<1x1xi32>
}

// -----

// An id reaches its stated bound, or else 2^32 - 1.
// CHECK-LABEL: @ids_past_two_billion
// CHECK: %large = arith.cmpi
// CHECK: %unstated = arith.cmpi
// CHECK: %small = arith.constant true
func.func @ids_past_two_billion() -> (i1, i1, i1) {
  %limit = arith.constant 3000000000 : i64
  %a = "gpu.block_id"() <{dimension = #gpu<dim x>, upper_bound = 4000000000 : index}> : () -> index
  %x = arith.index_castui %a : index to i64
  %large = arith.cmpi ult, %x, %limit : i64
  %b = gpu.grid_dim y
  %y = arith.index_castui %b : index to i64
  %unstated = arith.cmpi ult, %y, %limit : i64
  %c = gpu.block_id z upper_bound 2500000000
  %z = arith.index_castui %c : index to i64
  %small = arith.cmpi ult, %z, %limit : i64
  return %large, %unstated, %small : i1, i1, i1
}

// -----

// The dtypes cancel, but the second copy also asks for channels-last order, which is the memory format 2.
// CHECK-LABEL: @torch_copy_to_another_layout
// CHECK: torch.aten._to_copy {{.*}}, %channels_last :
func.func @torch_copy_to_another_layout(%image: !torch.vtensor<[1,3,4,4],f16>) -> !torch.vtensor<[1,3,4,4],f16> {
  %half = torch.constant.int 5
  %float = torch.constant.int 6
  %channels_last = torch.constant.int 2
  %no = torch.constant.bool false
  %none = torch.constant.none
  %wide = torch.aten._to_copy %image, %float, %none, %none, %none, %no, %none : !torch.vtensor<[1,3,4,4],f16>, !torch.int, !torch.none, !torch.none, !torch.none, !torch.bool, !torch.none -> !torch.vtensor<[1,3,4,4],f32>
  %short = torch.aten._to_copy %wide, %half, %none, %none, %none, %no, %channels_last : !torch.vtensor<[1,3,4,4],f32>, !torch.int, !torch.none, !torch.none, !torch.none, !torch.bool, !torch.int -> !torch.vtensor<[1,3,4,4],f16>
  return %short : !torch.vtensor<[1,3,4,4],f16>
}

// -----

// CHECK-LABEL: @torch_cast_to_another_layout
// CHECK: torch.aten.to.dtype {{.*}}, %channels_last :
func.func @torch_cast_to_another_layout(%x: !torch.vtensor<[1,3,4,4],f16>) -> !torch.vtensor<[1,3,4,4],f16> {
  %half = torch.constant.int 5
  %channels_last = torch.constant.int 2
  %no = torch.constant.bool false
  %r = torch.aten.to.dtype %x, %half, %no, %no, %channels_last : !torch.vtensor<[1,3,4,4],f16>, !torch.int, !torch.bool, !torch.bool, !torch.int -> !torch.vtensor<[1,3,4,4],f16>
  return %r : !torch.vtensor<[1,3,4,4],f16>
}

// -----

// 0.1 has a defined value in f16, and fold-constant-casts gives it. The cast stays because that value is another number.
// CHECK-LABEL: @constant_that_would_round
// WHY: kept arith.extf f16 to f32: f16 may not hold a constant exactly
func.func @constant_that_would_round(%a: f16) -> i1 {
  %w = arith.extf %a : f16 to f32
  %k = arith.constant 0.1 : f32
  %c = arith.cmpf ogt, %w, %k : f32
  return %c : i1
}

// -----

// The end of an RMSNorm. Its scale is a true f32, so the product is no emulation of one in bf16.
// CHECK-LABEL: @scaled_by_a_broadcast_operand
// WHY-NOT: a target without bf16 arithmetic
// WHY: kept torch.prims.convert_element_type !torch.vtensor<[2,8],f32> to !torch.vtensor<[2,8],bf16>: nothing cancels it
func.func @scaled_by_a_broadcast_operand(%x: !torch.vtensor<[2,8],bf16>, %scale: !torch.vtensor<[2,1],f32>) -> !torch.vtensor<[2,8],bf16> {
  %float = torch.constant.int 6
  %bfloat = torch.constant.int 15
  %wide = torch.prims.convert_element_type %x, %float : !torch.vtensor<[2,8],bf16>, !torch.int -> !torch.vtensor<[2,8],f32>
  %scaled = torch.aten.mul.Tensor %wide, %scale : !torch.vtensor<[2,8],f32>, !torch.vtensor<[2,1],f32> -> !torch.vtensor<[2,8],f32>
  %r = torch.prims.convert_element_type %scaled, %bfloat : !torch.vtensor<[2,8],f32>, !torch.int -> !torch.vtensor<[2,8],bf16>
  return %r : !torch.vtensor<[2,8],bf16>
}

// -----

// MLIR looks through memref.dim, so the size of the view must stay a symbol.
// CHECK-LABEL: @symbol_after_a_dim
// CHECK: arith.minsi {{.*}} : index
func.func @symbol_after_a_dim(%m: memref<64xf32>, %a: i32, %b: i32, %out: memref<8xi32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %x = arith.index_cast %a : i32 to index
  %y = arith.index_cast %b : i32 to index
  affine.for %i = 0 to 8 {
    %n = arith.minsi %x, %y : index
    %part = memref.subview %m[0] [%n] [1] : memref<64xf32> to memref<?xf32, strided<[1]>>
    %size = memref.dim %part, %c0 : memref<?xf32, strided<[1]>>
    affine.for %j = 0 to %size {
      affine.store %v, %m[%j] : memref<64xf32>
    }
    %word = arith.index_cast %n : index to i32
    affine.store %word, %out[%i] : memref<8xi32>
  }
  return
}

// -----

// The element count of a DMA need not be a symbol, so the check must not object to one cast for another.
// CHECK-LABEL: @repeated_cast_that_is_no_symbol
// CHECK: affine.dma_wait %tag[0], %first
func.func @repeated_cast_that_is_no_symbol(%tag: memref<1xi32>, %a: i32) {
  affine.for %i = 0 to 8 {
    %first = arith.index_cast %a : i32 to index
    %second = arith.index_cast %a : i32 to index
    affine.dma_wait %tag[0], %first : memref<1xi32>
    affine.dma_wait %tag[0], %second : memref<1xi32>
  }
  return
}
