// RUN: castopt --pass='remove-redundant-casts{target=iree}' %s | FileCheck %s
// RUN: castopt --pass='remove-redundant-casts{target=iree}' --explain %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY
// RUN: castopt --pass='remove-redundant-casts{target=any}' %s | FileCheck %s --check-prefix=ANY
// Only the part of a large dot that is widened is computed. Where that cannot be, the dot stays narrow for IREE.

// ANY-NOT: stablehlo.convert

// CHECK-LABEL: @last_token
// CHECK-NEXT: %[[PART:.*]] = stablehlo.slice %x [0:2, 1023:1024, 0:64]
// CHECK-NEXT: stablehlo.dot_general %[[PART]], %w, {{.*}} -> tensor<2x1x1024xf32>
// CHECK-NEXT: return
func.func @last_token(%x: tensor<2x1024x64xbf16>, %w: tensor<2x64x1024xbf16>) -> tensor<2x1x1024xf32> {
  %dot = stablehlo.dot_general %x, %w, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x1024x64xbf16>, tensor<2x64x1024xbf16>) -> tensor<2x1024x1024xbf16>
  %part = stablehlo.slice %dot [0:2, 1023:1024, 0:1024] : (tensor<2x1024x1024xbf16>) -> tensor<2x1x1024xbf16>
  %wide = stablehlo.convert %part : (tensor<2x1x1024xbf16>) -> tensor<2x1x1024xf32>
  return %wide : tensor<2x1x1024xf32>
}

// CHECK-LABEL: @every_dimension
// CHECK-NEXT: "stablehlo.slice"(%x) <{start_indices = array<i64: 1, 0, 0>, limit_indices = array<i64: 2, 8, 64>, strides = array<i64: 1, 1, 1>}>
// CHECK-NEXT: "stablehlo.slice"(%w) <{start_indices = array<i64: 1, 0, 3>, limit_indices = array<i64: 2, 64, 10>, strides = array<i64: 1, 1, 2>}>
// CHECK-NEXT: (tensor<1x8x64xbf16>, tensor<1x64x4xbf16>) -> tensor<1x8x4xf32>
func.func @every_dimension(%x: tensor<2x1024x64xbf16>, %w: tensor<2x64x1024xbf16>) -> tensor<1x8x4xf32> {
  %dot = stablehlo.dot_general %x, %w, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x1024x64xbf16>, tensor<2x64x1024xbf16>) -> tensor<2x1024x1024xbf16>
  %part = "stablehlo.slice"(%dot) <{start_indices = array<i64: 1, 0, 3>, limit_indices = array<i64: 2, 8, 10>, strides = array<i64: 1, 1, 2>}> : (tensor<2x1024x1024xbf16>) -> tensor<1x8x4xbf16>
  %wide = stablehlo.convert %part : (tensor<1x8x4xbf16>) -> tensor<1x8x4xf32>
  return %wide : tensor<1x8x4xf32>
}

// CHECK-LABEL: @small
// CHECK-NEXT: stablehlo.dot %x, %x {{.*}} -> tensor<8x8xf32>
// CHECK-NEXT: stablehlo.slice
func.func @small(%x: tensor<8x8xbf16>) -> tensor<1x4xf32> {
  %dot = stablehlo.dot %x, %x : (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xbf16>
  %part = stablehlo.slice %dot [7:8, 0:8:2] : (tensor<8x8xbf16>) -> tensor<1x4xbf16>
  %wide = stablehlo.convert %part : (tensor<1x4xbf16>) -> tensor<1x4xf32>
  return %wide : tensor<1x4xf32>
}

// CHECK-LABEL: @sharded
// CHECK-NEXT: stablehlo.dot_general %x, %w, {{.*}} -> tensor<2x1024x1024xbf16>
// WHY: kept {{.*}}: IREE would write all of this large result wide, though most of it is dropped
func.func @sharded(%x: tensor<2x1024x64xbf16>, %w: tensor<2x64x1024xbf16>) -> tensor<2x1x1024xf32> {
  %dot = stablehlo.dot_general %x, %w, batching_dims = [0] x [0], contracting_dims = [2] x [1] {mhlo.sharding = "{replicated}"} : (tensor<2x1024x64xbf16>, tensor<2x64x1024xbf16>) -> tensor<2x1024x1024xbf16>
  %part = stablehlo.slice %dot [0:2, 1023:1024, 0:1024] : (tensor<2x1024x1024xbf16>) -> tensor<2x1x1024xbf16>
  %wide = stablehlo.convert %part : (tensor<2x1x1024xbf16>) -> tensor<2x1x1024xf32>
  return %wide : tensor<2x1x1024xf32>
}

// CHECK-LABEL: @dynamic_slice
// CHECK-NEXT: stablehlo.dot_general %x, %w, {{.*}} -> tensor<2x1024x1024xbf16>
// WHY: kept {{.*}}: IREE would write all of this large result wide
func.func @dynamic_slice(%x: tensor<2x1024x64xbf16>, %w: tensor<2x64x1024xbf16>, %i: tensor<i32>) -> tensor<2x1x1024xf32> {
  %dot = stablehlo.dot_general %x, %w, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x1024x64xbf16>, tensor<2x64x1024xbf16>) -> tensor<2x1024x1024xbf16>
  %part = stablehlo.dynamic_slice %dot, %i, %i, %i, sizes = [2, 1, 1024] : (tensor<2x1024x1024xbf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x1x1024xbf16>
  %wide = stablehlo.convert %part : (tensor<2x1x1024xbf16>) -> tensor<2x1x1024xf32>
  return %wide : tensor<2x1x1024xf32>
}
