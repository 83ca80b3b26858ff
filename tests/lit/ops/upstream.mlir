// RUN: castopt --pass=remove-redundant-casts --split-input-file %s | FileCheck %s
// RUN: castopt --pass=remove-redundant-casts --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY
// RUN: castopt --pass='remove-redundant-casts{target=any}' --split-input-file %s | FileCheck %s --check-prefix=ANY

// CHECK-LABEL: @bitcasts
// CHECK-NEXT: %b = tensor.bitcast %x : tensor<4xui32> to tensor<4xf32>
// CHECK-NEXT: %bytes = vector.bitcast %v : vector<4xf32> to vector<16xi8>
// CHECK-NEXT: return %b, %v, %bytes
func.func @bitcasts(%x: tensor<4xui32>, %v: vector<4xf32>) -> (tensor<4xf32>, vector<4xf32>, vector<16xi8>) {
  %a = tensor.bitcast %x : tensor<4xui32> to tensor<4xi32>
  %b = tensor.bitcast %a : tensor<4xi32> to tensor<4xf32>
  %c = vector.bitcast %v : vector<4xf32> to vector<4xi32>
  %d = vector.bitcast %c : vector<4xi32> to vector<4xf32>
  %bytes = vector.bitcast %d : vector<4xf32> to vector<16xi8>
  return %b, %d, %bytes : tensor<4xf32>, vector<4xf32>, vector<16xi8>
}

// -----

// CHECK-LABEL: @built_and_shuffled
// CHECK-NOT: f16
// CHECK: return
func.func @built_and_shuffled(%x: f32) -> (vector<3xf32>, tensor<2xf32>) {
  %a = arith.truncf %x : f32 to f16
  %pair = vector.from_elements %a, %a : vector<2xf16>
  %four = vector.interleave %pair, %pair : vector<2xf16> -> vector<4xf16>
  %five = vector.shuffle %pair, %four [0, 2, 1, 5, -1] : vector<2xf16>, vector<4xf16>
  %three = llvm.shufflevector %five, %five [0, 7, 1] : vector<5xf16>
  %both = tensor.from_elements %a, %a : tensor<2xf16>
  %b = arith.extf %three : vector<3xf16> to vector<3xf32>
  %c = arith.extf %both : tensor<2xf16> to tensor<2xf32>
  return %b, %c : vector<3xf32>, tensor<2xf32>
}

// -----

// CHECK-LABEL: @contraction
// CHECK: into f16
// WHY: MLIR's default lowering takes no 'vector.contract' of mixed types
// ANY-LABEL: @contraction
// ANY: vector<8xf16>, vector<8xf16> into f32
// ANY-NEXT: return %sum
#dot = {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]}
func.func @contraction(%x: vector<8xf16>, %y: vector<8xf16>) -> f32 {
  %zero = arith.constant 0.0 : f16
  %sum = vector.contract #dot %x, %y, %zero : vector<8xf16>, vector<8xf16> into f16
  %wide = arith.extf %sum : f16 to f32
  return %wide : f32
}

// -----

// CHECK-LABEL: @packed_and_pooled
// CHECK-NOT: f32
// CHECK: return
func.func @packed_and_pooled(%x: tensor<7x4xf16>, %tile: index, %tiles: index) -> tensor<1x2x2xf16> {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant dense<0xFF800000> : tensor<1x2x2xf32>
  %a = arith.extf %x : tensor<7x4xf16> to tensor<7x4xf32>
  %room = tensor.empty(%tiles, %tile) : tensor<?x4x?xf32>
  %packed = linalg.pack %a padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [%tile] into %room : tensor<7x4xf32> -> tensor<?x4x?xf32>
  %rows = tensor.empty() : tensor<2x4xf32>
  %plain = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [%tile] into %rows : tensor<?x4x?xf32> -> tensor<2x4xf32>
  %more = tensor.empty() : tensor<1x4x2xf32>
  %again = "linalg.pack"(%plain, %more) <{inner_dims_pos = array<i64: 0>, operandSegmentSizes = array<i32: 1, 1, 0, 0>, static_inner_tiles = array<i64: 2>}> : (tensor<2x4xf32>, tensor<1x4x2xf32>) -> tensor<1x4x2xf32>
  %window = tensor.empty() : tensor<2xi8>
  %peaks = linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>} ins(%again, %window : tensor<1x4x2xf32>, tensor<2xi8>) outs(%lowest : tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %b = arith.truncf %peaks : tensor<1x2x2xf32> to tensor<1x2x2xf16>
  return %b : tensor<1x2x2xf16>
}

// -----

// WHY: 'linalg.pack' writes into a tensor for which no empty one of another type can stand
func.func @packed_into_an_argument(%x: tensor<8xf16>, %room: tensor<2x4xf32>) -> tensor<2x4xf16> {
  %a = arith.extf %x : tensor<8xf16> to tensor<8xf32>
  %packed = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %room : tensor<8xf32> -> tensor<2x4xf32>
  %b = arith.truncf %packed : tensor<2x4xf32> to tensor<2x4xf16>
  return %b : tensor<2x4xf16>
}

// -----

// CHECK-LABEL: @only_sizes_are_asked
// CHECK-NEXT: shape.shape_of %x : tensor<?xf16>
// CHECK-NEXT: tensor.dim %x, %axis : tensor<?xf16>
func.func @only_sizes_are_asked(%x: tensor<?xf16>, %axis: index) -> (tensor<1xindex>, index) {
  %a = arith.extf %x : tensor<?xf16> to tensor<?xf32>
  %sizes = shape.shape_of %a : tensor<?xf32> -> tensor<1xindex>
  %size = tensor.dim %a, %axis : tensor<?xf32>
  return %sizes, %size : tensor<1xindex>, index
}

// -----

// CHECK-LABEL: @protected_query
// CHECK-NEXT: arith.extf
func.func @protected_query(%x: tensor<?xf16>, %axis: index) -> index {
  %a = arith.extf %x : tensor<?xf16> to tensor<?xf32>
  %size = tensor.dim {castopt.keep} %a, %axis : tensor<?xf32>
  return %size : index
}

// -----

// The body of a launch sees the values around it.
// CHECK-LABEL: @launch
// CHECK: memref.store %x,
func.func @launch(%x: f16, %out: memref<f16>, %n: index) {
  %a = arith.extf %x : f16 to f32
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    %b = arith.truncf %a : f32 to f16
    memref.store %b, %out[] : memref<f16>
    gpu.barrier
    gpu.terminator
  }
  return
}

// -----

// CHECK-LABEL: gpu.func @device
// CHECK-NEXT: gpu.return %x
gpu.module @kernels {
  gpu.func @device(%x: f16) -> f16 {
    %a = arith.extf %x : f16 to f32
    %b = arith.truncf %a : f32 to f16
    gpu.return %b : f16
  }
}
