// RUN: castopt --pass=canonicalize --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// CHECK-LABEL: @after_a_reshape_and_a_slice
// CHECK-NEXT: tensor.collapse_shape %x {{.*}} into tensor<64xf16>
// CHECK-NEXT: %[[PART:[a-z]+]] = tensor.extract_slice {{.*}} to tensor<4xf16>
// CHECK-NEXT: arith.extf %[[PART]] : tensor<4xf16> to tensor<4xf32>
// WHY: by move-cast-behind-slice (exact)
func.func @after_a_reshape_and_a_slice(%x: tensor<8x8xf16>) -> tensor<4xf32> {
  %wide = arith.extf %x : tensor<8x8xf16> to tensor<8x8xf32>
  %flat = tensor.collapse_shape %wide [[0, 1]] : tensor<8x8xf32> into tensor<64xf32>
  %part = tensor.extract_slice %flat[3] [4] [1] : tensor<64xf32> to tensor<4xf32>
  return %part : tensor<4xf32>
}

// -----

// CHECK-LABEL: @torch_keeps_its_settings
// CHECK: %[[ROW:[a-z]+]] = torch.aten.select.int %x, {{.*}} -> !torch.vtensor<[8],f16>
// CHECK-NEXT: torch.prims.convert_element_type %[[ROW]], %float : !torch.vtensor<[8],f16>, !torch.int -> !torch.vtensor<[8],f32>
func.func @torch_keeps_its_settings(%x: !torch.vtensor<[?,8],f16>, %i: !torch.int) -> !torch.vtensor<[8],f32> {
  %float = torch.constant.int 6
  %wide = torch.prims.convert_element_type %x, %float : !torch.vtensor<[?,8],f16>, !torch.int -> !torch.vtensor<[?,8],f32>
  %row = torch.aten.select.int %wide, %i, %i : !torch.vtensor<[?,8],f32>, !torch.int, !torch.int -> !torch.vtensor<[8],f32>
  return %row : !torch.vtensor<[8],f32>
}

// -----

// CHECK-LABEL: @before_a_broadcast
// CHECK-NEXT: %[[WIDE:[a-z_0-9]+]] = arith.extsi %x : i8 to i32
// CHECK-NEXT: vector.broadcast %[[WIDE]] : i32 to vector<16xi32>
// CHECK-NEXT: return
// WHY: by move-cast-before-broadcast (exact)
func.func @before_a_broadcast(%x: i8) -> vector<16xi32> {
  %all = vector.broadcast %x : i8 to vector<16xi8>
  %wide = arith.extsi %all : vector<16xi8> to vector<16xi32>
  return %wide : vector<16xi32>
}

// -----

// CHECK-LABEL: @generic_before_a_broadcast
// CHECK: linalg.generic {{.*}} ins(%x : tensor<4xf16>)
// CHECK: linalg.broadcast {{.*}}tensor<4xf32>) outs({{.*}}tensor<8x4xf32>)
// CHECK-NEXT: return
#id = affine_map<(i, j) -> (i, j)>
func.func @generic_before_a_broadcast(%x: tensor<4xf16>, %room: tensor<8x4xf32>) -> tensor<8x4xf32> {
  %blank = tensor.empty() : tensor<8x4xf16>
  %rows = linalg.broadcast ins(%x : tensor<4xf16>) outs(%blank : tensor<8x4xf16>) dimensions = [0]
  %wide = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]} ins(%rows : tensor<8x4xf16>) outs(%room : tensor<8x4xf32>) {
  ^bb0(%in: f16, %out: f32):
    %element = arith.extf %in : f16 to f32
    linalg.yield %element : f32
  } -> tensor<8x4xf32>
  return %wide : tensor<8x4xf32>
}

// -----

// CHECK-LABEL: @stays
// CHECK-NEXT: %shared = arith.extf %x
// CHECK: %looped = arith.extf %y
// CHECK: %dynamic = stablehlo.convert %z
// CHECK: %sharded = stablehlo.convert %y
// CHECK: %late = arith.extf %all
func.func @stays(%x: tensor<8xf16>, %y: tensor<8xf16>, %z: tensor<?xf16>, %s: f16, %n: index, %shape: tensor<1xi32>) {
  %shared = arith.extf %x : tensor<8xf16> to tensor<8xf32>
  %one = tensor.extract %shared[%n] : tensor<8xf32>
  %looped = arith.extf %y : tensor<8xf16> to tensor<8xf32>
  scf.for %i = %n to %n step %n {
    %each = tensor.extract %looped[%i] : tensor<8xf32>
    "test.use"(%each) : (f32) -> ()
  }
  %dynamic = stablehlo.convert %z : (tensor<?xf16>) -> tensor<?xf32>
  %four = stablehlo.dynamic_reshape %dynamic, %shape : (tensor<?xf32>, tensor<1xi32>) -> tensor<4xf32>
  %sharded = stablehlo.convert %y {mhlo.sharding = "{devices=[2]0,1}"} : (tensor<8xf16>) -> tensor<8xf32>
  %first = stablehlo.slice %sharded [0:1] : (tensor<8xf32>) -> tensor<1xf32>
  %all = vector.broadcast %s : f16 to vector<4xf16>
  %late = arith.extf %all : vector<4xf16> to vector<4xf32>
  "test.use"(%shared, %one, %four, %first, %all, %late) : (tensor<8xf32>, f32, tensor<4xf32>, tensor<1xf32>, vector<4xf16>, vector<4xf32>) -> ()
  return
}

// -----

// CHECK-LABEL: @llvm_takes_only_one_dimension
// CHECK-NEXT: llvm.fptrunc %w
func.func @llvm_takes_only_one_dimension(%w: vector<4xf32>) -> (vector<1x2xf16>) {
  %t2 = llvm.fptrunc %w : vector<4xf32> to vector<4xf16>
  %m = vector.shape_cast %t2 : vector<4xf16> to vector<2x2xf16>
  %s = vector.extract_strided_slice %m {offsets=[0], sizes=[1], strides=[1]} : vector<2x2xf16> to vector<1x2xf16>
  return %s : vector<1x2xf16>
}
