// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s
// RUN: castopt --explain %s 2>&1 >/dev/null | FileCheck %s --check-prefix=WHY

// CHECK-LABEL: @copies
// CHECK-NEXT: return %x
func.func @copies(%x: tensor<8xf32>) -> tensor<8xf32> {
  %narrow = tensor.empty() : tensor<8xf16>
  %h = linalg.copy ins(%x : tensor<8xf32>) outs(%narrow : tensor<8xf16>) -> tensor<8xf16>
  %wide = tensor.empty() : tensor<8xf32>
  %w = linalg.map { arith.extf } ins(%h : tensor<8xf16>) outs(%wide : tensor<8xf32>)
  return %w : tensor<8xf32>
}

// CHECK-LABEL: @merged
// CHECK-NEXT: linalg.copy ins(%x : tensor<8xi8>) outs(%out : tensor<8xf32>)
func.func @merged(%x: tensor<8xi8>, %out: tensor<8xf32>) -> tensor<8xf32> {
  %w = arith.extsi %x : tensor<8xi8> to tensor<8xi32>
  %f = "linalg.copy"(%w, %out) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: i32, %unread: f32):
    %element = "arith.sitofp"(%in) : (i32) -> f32
    "linalg.yield"(%element) : (f32) -> ()
  }) : (tensor<8xi32>, tensor<8xf32>) -> tensor<8xf32>
  return %f : tensor<8xf32>
}

// An unsigned copy does not extend a sign, and its attribute is never changed.
// CHECK-LABEL: @unsigned
// CHECK-NEXT: arith.extsi
// CHECK-NEXT: arith.extui
// CHECK-NEXT: linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%s :
// CHECK-NEXT: linalg.copy ins(%u :
func.func @unsigned(%x: tensor<8xi8>, %out: tensor<8xi32>) -> (tensor<8xi32>, tensor<8xi32>) {
  %s = arith.extsi %x : tensor<8xi8> to tensor<8xi16>
  %u = arith.extui %x : tensor<8xi8> to tensor<8xi16>
  %a = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%s : tensor<8xi16>) outs(%out : tensor<8xi32>) -> tensor<8xi32>
  %b = linalg.copy ins(%u : tensor<8xi16>) outs(%out : tensor<8xi32>) -> tensor<8xi32>
  return %a, %b : tensor<8xi32>, tensor<8xi32>
}

// CHECK-LABEL: @map_with_a_rounding_mode
// CHECK-NEXT: linalg.map
// CHECK: arith.extf
func.func @map_with_a_rounding_mode(%x: tensor<8xf32>, %narrow: tensor<8xf16>) -> tensor<8xf32> {
  %h = linalg.map { arith.truncf {roundingmode = 3 : i32} } ins(%x : tensor<8xf32>) outs(%narrow : tensor<8xf16>)
  %w = arith.extf %h : tensor<8xf16> to tensor<8xf32>
  return %w : tensor<8xf32>
}

// CHECK-LABEL: @map_with_a_body
// CHECK: linalg.map {{.*}}outs(%{{.*}} : tensor<8xf32>) (%a: f32, %unread: f32) {
// CHECK-NEXT: math.exp
// CHECK-NEXT: linalg.yield %e : f32
// CHECK-NOT: arith.extf
func.func @map_with_a_body(%x: tensor<8xf32>) -> tensor<8xf32> {
  %narrow = tensor.empty() : tensor<8xf16>
  %h = linalg.map ins(%x : tensor<8xf32>) outs(%narrow : tensor<8xf16>) (%a: f32, %unread: f16) {
    %e = math.exp %a : f32
    %r = arith.truncf %e : f32 to f16
    linalg.yield %r : f16
  }
  %w = arith.extf %h : tensor<8xf16> to tensor<8xf32>
  return %w : tensor<8xf32>
}

// The operands of a map must have one shape, so it cannot take just one that is more static.
// CHECK-LABEL: @map_of_a_shape_cast
// CHECK-NEXT: tensor.cast
func.func @map_of_a_shape_cast(%x: tensor<8xf32>, %narrow: tensor<?xf16>) -> tensor<?xf16> {
  %any = tensor.cast %x : tensor<8xf32> to tensor<?xf32>
  %h = linalg.map { arith.truncf } ins(%any : tensor<?xf32>) outs(%narrow : tensor<?xf16>)
  return %h : tensor<?xf16>
}

// The copy is also what writes into the tensor that the loop carries, without which the loop would not bufferize.
// CHECK-LABEL: @copy_in_place
// CHECK: linalg.copy
func.func @copy_in_place(%x: tensor<8xf16>, %n: index) -> tensor<8xf16> {
  %last = scf.for %i = %n to %n step %n iter_args(%carried = %x) -> tensor<8xf16> {
    %w = arith.extf %x : tensor<8xf16> to tensor<8xf32>
    %h = linalg.copy ins(%w : tensor<8xf32>) outs(%carried : tensor<8xf16>) -> tensor<8xf16>
    scf.yield %h : tensor<8xf16>
  }
  return %last : tensor<8xf16>
}

// WHY: kept linalg.copy memref<8xf32> to memref<8xf16>: it is not understood, as it converts one buffer into another
func.func @copy_of_a_buffer(%x: memref<8xf32>, %out: memref<8xf16>) {
  linalg.copy ins(%x : memref<8xf32>) outs(%out : memref<8xf16>)
  return
}

// CHECK-LABEL: @indices
// CHECK-NEXT: index.castu %y : i8 to index
// CHECK-NEXT: index.casts %z : si32 to index
// CHECK-NEXT: return %x,
func.func @indices(%x: i32, %y: i8, %z: si32) -> (i32, index, index) {
  %i = index.casts %x : i32 to index
  %back = index.castu %i : index to i32
  %u = arith.extui %y : i8 to i32
  %j = index.casts %u : i32 to index
  %k = index.casts %z : si32 to index
  return %back, %j, %k : i32, index, index
}

// CHECK-LABEL: @resized
// CHECK-NEXT: spirv.UConvert %x : i8 to i16
// CHECK-NEXT: spirv.ReturnValue
spirv.func @resized(%x: i8) -> i16 "None" {
  %w = spirv.UConvert %x : i8 to i32
  %h = spirv.SConvert %w : i32 to i16
  spirv.ReturnValue %h : i16
}

// SPIR-V has no cast between floats of one width. A module that stores f16 may not be allowed to compute with it.
// CHECK-LABEL: @no_such_cast
// CHECK-NEXT: spirv.FConvert %x : f16 to f32
// CHECK-NEXT: spirv.FConvert %w : f32 to bf16
// CHECK-NEXT: spirv.ConvertFToS %w : f32 to i32
func.func @no_such_cast(%x: f16) -> (bf16, i32) {
  %w = spirv.FConvert %x : f16 to f32
  %b = spirv.FConvert %w : f32 to bf16
  %i = spirv.ConvertFToS %w : f32 to i32
  return %b, %i : bf16, i32
}
