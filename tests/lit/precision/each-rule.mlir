// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// CHECK-LABEL: @third_type
// CHECK-NEXT: arith.truncf %{{[a-z]+}} : f64 to f32
// CHECK-NEXT: return
// WHY: by drop-round-trip (rounds less)
func.func @third_type(%x: f64) -> f32 {
  %n = arith.truncf %x : f64 to f16
  %w = arith.extf %n : f16 to f32
  return %w : f32
}

// -----

// CHECK-LABEL: @clamp
// CHECK-NEXT: tosa.clamp %{{[a-z]+}} {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32} : (tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: return
// WHY: by widen-round-trip (rounds less)
func.func @clamp(%x: tensor<2xf32>) -> tensor<2xf32> {
  %n = tosa.cast %x : (tensor<2xf32>) -> tensor<2xf16>
  %c = tosa.clamp %n {max_val = 6.0 : f16, min_val = 0.0 : f16} : (tensor<2xf16>) -> tensor<2xf16>
  %w = tosa.cast %c : (tensor<2xf16>) -> tensor<2xf32>
  return %w : tensor<2xf32>
}

// -----

// The narrow relu is returned too, so it is narrowed from the wide one.
// CHECK-LABEL: @relu_by_select
// CHECK-DAG: arith.cmpf ugt, {{.*}} : f32
// CHECK-DAG: %[[W:[a-z_0-9]+]] = arith.select {{.*}} : f32
// CHECK-DAG: %[[N:[a-z_0-9]+]] = arith.truncf %[[W]]
// CHECK: return %[[W]], %[[N]]
func.func @relu_by_select(%x: f32) -> (f32, f16) {
  %zero = arith.constant 0.0 : f16
  %n = arith.truncf %x : f32 to f16
  %p = arith.cmpf ugt, %n, %zero : f16
  %r = arith.select %p, %n, %zero : f16
  %w = arith.extf %r : f16 to f32
  return %w, %r : f32, f16
}

// -----

// CHECK-LABEL: @negation_stays_narrow
// CHECK-NEXT: arith.negf %{{[a-z]+}} : f16
// CHECK-NEXT: return
// WHY: by narrow-monotone-ops (exact)
func.func @negation_stays_narrow(%x: f16) -> f16 {
  %w = arith.extf %x : f16 to f32
  %m = arith.negf %w : f32
  %n = arith.truncf %m : f32 to f16
  return %n : f16
}

// -----

// CHECK-LABEL: @generic_gains_a_result_and_an_input
// CHECK: %[[N:[a-z]+]], %[[W:[a-z_0-9]+]] = linalg.generic
// CHECK: linalg.yield {{.*}} : f16, f32
// CHECK-NEXT: } -> (tensor<4xf16>, tensor<4xf32>)
// CHECK: ins(%[[N]], %[[W]] : tensor<4xf16>, tensor<4xf32>)
// CHECK-NOT: arith.extf
// CHECK: return
#id = affine_map<(i) -> (i)>
func.func @generic_gains_a_result_and_an_input(%x: tensor<4xf32>, %e: tensor<4xf16>) -> tensor<4xf32> {
  %n = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%x : tensor<4xf32>) outs(%e : tensor<4xf16>) {
  ^bb0(%in: f32, %out: f16):
    %root = math.sqrt %in : f32
    %t = arith.truncf %root : f32 to f16
    linalg.yield %t : f16
  } -> tensor<4xf16>
  %r = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%n : tensor<4xf16>) outs(%x : tensor<4xf32>) {
  ^bb0(%in: f16, %out: f32):
    %w = arith.extf %in : f16 to f32
    "test.use"(%in) : (f16) -> ()
    linalg.yield %w : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

// CHECK-LABEL: @accumulator_under_f64
// CHECK-NEXT: stablehlo.dot {{.*}} -> tensor<2x2xf32>
// CHECK-NEXT: stablehlo.convert {{.*}} (tensor<2x2xf32>) -> tensor<2x2xf64>
// WHY: by widen-accumulator (rounds less)
func.func @accumulator_under_f64(%a: tensor<2x2xf16>) -> tensor<2x2xf64> {
  %p = stablehlo.dot %a, %a : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
  %w = stablehlo.convert %p : (tensor<2x2xf16>) -> tensor<2x2xf64>
  return %w : tensor<2x2xf64>
}

// -----

// CHECK-LABEL: @tosa_matmul_with_a_narrow_user
// CHECK-NEXT: %[[W:[a-z]+]] = tosa.matmul {{.*}} -> tensor<1x2x2xf32>
// CHECK-NEXT: %[[N:[a-z_0-9]+]] = tosa.cast %[[W]] : (tensor<1x2x2xf32>) -> tensor<1x2x2xf16>
// CHECK-NEXT: return %[[W]], %[[N]]
// WHY: added tosa.cast
func.func @tosa_matmul_with_a_narrow_user(%a: tensor<1x2x2xf16>, %z: tensor<1xf16>) -> (tensor<1x2x2xf32>, tensor<1x2x2xf16>) {
  %p = tosa.matmul %a, %a, %z, %z : (tensor<1x2x2xf16>, tensor<1x2x2xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x2x2xf16>
  %w = tosa.cast %p : (tensor<1x2x2xf16>) -> tensor<1x2x2xf32>
  return %w, %p : tensor<1x2x2xf32>, tensor<1x2x2xf16>
}

// -----

// CHECK-LABEL: @rock_without_destinations
// CHECK-NEXT: rock.gemm tr %a * %a : {{.*}} -> tensor<2x2xf32>
// CHECK-NEXT: rock.attention{{.*}} -> tensor<2x2xf32>, tensor<2xf16>
// CHECK-NEXT: return
func.func @rock_without_destinations(%a: tensor<2x2xf16>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %p = rock.gemm tr %a * %a : tensor<2x2xf16> * tensor<2x2xf16> -> tensor<2x2xf16>
  %w = arith.extf %p : tensor<2x2xf16> to tensor<2x2xf32>
  %o, %lse = rock.attention{
    qk = %a * tr %a : tensor<2x2xf16>, tensor<2x2xf16>
    causal
    softmax(qk) * %a : tensor<2x2xf16>
  } {numHeadsKV = 1 : i32, numHeadsQ = 1 : i32} -> tensor<2x2xf16>, tensor<2xf16>
  %v = arith.extf %o : tensor<2x2xf16> to tensor<2x2xf32>
  return %w, %v : tensor<2x2xf32>, tensor<2x2xf32>
}

// -----

// CHECK-LABEL: @rock_attention_with_every_clause
// CHECK: lse = %l : tensor<2xf16>
// CHECK: tr %d = softmax(qk) * tr %a : tensor<2x2xf16> -> tensor<2x2xf32>{{.*}} -> tensor<2x2xf32>, tensor<2xf16>
// CHECK-NEXT: return
func.func @rock_attention_with_every_clause(%a: tensor<2x2xf16>, %n: tensor<1xi32>, %l: tensor<2xf16>) -> tensor<2x2xf32> {
  %d = bufferization.alloc_tensor() : tensor<2x2xf16>
  %o, %lse = rock.attention{
    qk = tr %a * %a : tensor<2x2xf16>, tensor<2x2xf16>
    currentSeqLen = (%n : tensor<1xi32>)
    causal
    lse = %l : tensor<2xf16>
    qk = elementwise otherIns(%a : tensor<2x2xf16>) {
    ^bb0(%in: memref<2x2xf16>, %bias: memref<2x2xf16>, %out: memref<2x2xf16>):
      rock.yield
    }
    tr %d = softmax(qk) * tr %a : tensor<2x2xf16> -> tensor<2x2xf16>
  } {softmaxType = f32, storeMethod = #rock<StoreMethod set>} -> tensor<2x2xf16>, tensor<2xf16>
  %v = arith.extf %o : tensor<2x2xf16> to tensor<2x2xf32>
  return %v : tensor<2x2xf32>
}

// -----

// CHECK-LABEL: @rock_after_blockwise_lowering
// CHECK-NOT: f16
// CHECK: return
#private = #gpu.address_space<private>
func.func @rock_after_blockwise_lowering(%acc: memref<8xf32, #private>, %out: memref<8xf32, #private>, %tid: index) {
  %c0 = arith.constant 0 : index
  %regs = rock.alloc() : memref<8xf16, #private>
  %stage = memref.alloc() : memref<64x8xf16>
  %back = rock.alloc() : memref<8xf16, #private>
  rock.transforming_for {forceUnroll} (%i) = [](%c0) (%valid) = validity bounds [8] strides [4] {
    %v = rock.in_bounds_load %acc[%i] : memref<8xf32, #private>, index -> vector<4xf32>
    %n = arith.truncf %v : vector<4xf32> to vector<4xf16>
    rock.in_bounds_store %n -> %regs[%i] : vector<4xf16> -> memref<8xf16, #private>, index
    rock.yield
  }
  rock.threadwise_write_all features = mfma|dot {forceUnroll, useIndexDiffs} %regs -> [](%stage) [%tid] by set
    : memref<8xf16, #private> -> memref<64x8xf16>
  %valid = rock.threadwise_read_into {forceUnroll, useIndexDiffs} [](%stage) [%tid] -> %back
    : memref<64x8xf16> -> memref<8xf16, #private>, vector<8xi1>
  %x = rock.in_bounds_load %back[%c0] : memref<8xf16, #private>, index -> f16
  %w = arith.extf %x : f16 to f32
  rock.in_bounds_store %w -> %out[%c0] : f32 -> memref<8xf32, #private>, index
  return
}

// -----

// CHECK-LABEL: @llvm_alignments
// CHECK: llvm.alloca %one x !llvm.array<4 x f32> {alignment = 16 : i64}
// CHECK: llvm.store %x, %slot {alignment = 16 : i64} : vector<4xf32>
// CHECK: llvm.getelementptr inbounds %slot[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<4 x f32>
// CHECK: llvm.load %p {alignment = 4 : i64} : !llvm.ptr -> f32
llvm.func @llvm_alignments(%x: vector<4xf32>, %i: i32) -> f32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %slot = llvm.alloca %one x !llvm.array<4 x f16> {alignment = 8 : i64} : (i32) -> !llvm.ptr
  %n = llvm.fptrunc %x : vector<4xf32> to vector<4xf16>
  llvm.store %n, %slot {alignment = 8 : i64} : vector<4xf16>, !llvm.ptr
  %p = llvm.getelementptr inbounds %slot[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<4 x f16>
  %v = llvm.load %p {alignment = 2 : i64} : !llvm.ptr -> f16
  %w = llvm.fpext %v : f16 to f32
  llvm.return %w : f32
}

// -----

// CHECK-LABEL: @stored_value
// CHECK: %[[N:[a-z]+]] = memref.load {{.*}} : memref<8xf16>
// CHECK-NEXT: return %x, %[[N]]
// WHY: by forward-wide-value (rounds less)
func.func @stored_value(%x: f32, %i: index) -> (f32, f16) {
  %m = memref.alloca() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  %v = memref.load %m[%i] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return %w, %v : f32, f16
}

// -----

// The shared buffer is not widened. Once the source is read in its place, nothing needs it.
// CHECK-LABEL: @unchanged_source
// CHECK-NEXT: %[[W:[a-z_0-9]+]] = memref.load %source[%j] : memref<8xf32>
// CHECK-NEXT: return %[[W]]
func.func @unchanged_source(%source: memref<8xf32>, %j: index) -> f32 {
  %m = memref.alloc() : memref<8xf16, 3>
  affine.for %i = 0 to 8 {
    %x = memref.load %source[%i] : memref<8xf32>
    %n = arith.truncf %x : f32 to f16
    memref.store %n, %m[%i] : memref<8xf16, 3>
  }
  %v = memref.load %m[%j] : memref<8xf16, 3>
  %w = arith.extf %v : f16 to f32
  memref.dealloc %m : memref<8xf16, 3>
  return %w : f32
}

// -----

// CHECK-LABEL: @unchanged_local_source
// CHECK: linalg.generic
// CHECK: linalg.generic {{.*}} ins(%wide : memref<8xf32>) outs(%out
// CHECK-NOT: arith.extf
// CHECK: memref.copy
#id = affine_map<(i) -> (i)>
func.func @unchanged_local_source(%x: f32, %out: memref<8xf32>, %half: memref<8xf16>) {
  %wide = memref.alloc() : memref<8xf32>
  %m = memref.alloc() : memref<8xf16>
  linalg.fill ins(%x : f32) outs(%wide : memref<8xf32>)
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%wide : memref<8xf32>) outs(%m : memref<8xf16>) {
  ^bb0(%in: f32, %old: f16):
    %n = arith.truncf %in : f32 to f16
    linalg.yield %n : f16
  }
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%m : memref<8xf16>) outs(%out : memref<8xf32>) {
  ^bb0(%in: f16, %old: f32):
    %w = arith.extf %in : f16 to f32
    linalg.yield %w : f32
  }
  memref.copy %m, %half : memref<8xf16> to memref<8xf16>
  return
}

// -----

// CHECK-LABEL: @shape_cast_and_named_maximum
// CHECK-NOT: f16
// CHECK: arith.constant dense<[0.000000e+00, 1.500000e+00]> : tensor<2xf32>
// CHECK-NOT: f16
// CHECK: return
func.func @shape_cast_and_named_maximum(%x: tensor<?xf32>) -> tensor<2xf32> {
  %floor = arith.constant dense<[0.0, 1.5]> : tensor<2xf16>
  %n = arith.truncf %x : tensor<?xf32> to tensor<?xf16>
  %c = tensor.cast %n : tensor<?xf16> to tensor<2xf16>
  %e = tensor.empty() : tensor<2xf16>
  %m = linalg.max ins(%c, %floor : tensor<2xf16>, tensor<2xf16>) outs(%e : tensor<2xf16>) -> tensor<2xf16>
  %w = arith.extf %m : tensor<2xf16> to tensor<2xf32>
  return %w : tensor<2xf32>
}

// -----

// CHECK-LABEL: @torch_clamp
// CHECK-NOT: f16
// CHECK: return
func.func @torch_clamp(%x: !torch.vtensor<[4],f32>, %half: !torch.int, %single: !torch.int) -> !torch.vtensor<[4],f32> {
  %none = torch.constant.none
  %top = torch.constant.float 6.0
  %n = torch.prims.convert_element_type %x, %half : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f16>
  %r = torch.aten.clamp %n, %none, %top : !torch.vtensor<[4],f16>, !torch.none, !torch.float -> !torch.vtensor<[4],f16>
  %w = torch.prims.convert_element_type %r, %single : !torch.vtensor<[4],f16>, !torch.int -> !torch.vtensor<[4],f32>
  return %w : !torch.vtensor<[4],f32>
}
