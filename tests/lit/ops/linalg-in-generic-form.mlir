// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s

// An op whose types change is written in custom form. The fill is copied, as it is also needed narrow.
// CHECK-LABEL: @retyped
// CHECK: %[[ZEROS:.*]] = linalg.fill ins({{.*}} : f32) outs({{.*}} : tensor<2x2xf32>) -> tensor<2x2xf32>
// CHECK: %zeros = "linalg.fill"
// CHECK: %product = linalg.matmul indexing_maps = [#left, #right, #out] {my.tag} ins(%x, %x : tensor<2x2xf16>, tensor<2x2xf16>) outs(%[[ZEROS]] : tensor<2x2xf32>) -> tensor<2x2xf32>
// CHECK: %transposed = linalg.transpose ins(%product : tensor<2x2xf32>) outs({{.*}} : tensor<2x2xf32>) permutation = [1, 0]
// CHECK-NEXT: return %transposed, %zeros
#left = affine_map<(m, n, k) -> (k, m)>
#right = affine_map<(m, n, k) -> (k, n)>
#out = affine_map<(m, n, k) -> (m, n)>
func.func @retyped(%x: tensor<2x2xf16>) -> (tensor<2x2xf32>, tensor<2x2xf16>) {
  %zero = arith.constant 0.0 : f16
  %room = tensor.empty() : tensor<2x2xf16>
  %zeros = "linalg.fill"(%zero, %room) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f16, %unused: f16):
    linalg.yield %in : f16
  }) : (f16, tensor<2x2xf16>) -> tensor<2x2xf16>
  %product = "linalg.matmul"(%x, %x, %zeros) <{indexing_maps = [#left, #right, #out], operandSegmentSizes = array<i32: 2, 1>}> ({
  ^bb0(%a: f16, %b: f16, %so_far: f16):
    %term = arith.mulf %a, %b : f16
    %sum = arith.addf %so_far, %term : f16
    linalg.yield %sum : f16
  }) {my.tag} : (tensor<2x2xf16>, tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
  %transposed = "linalg.transpose"(%product, %room) <{permutation = array<i64: 1, 0>}> ({
  ^bb0(%in: f16, %unused: f16):
    linalg.yield %in : f16
  }) : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
  %wide = arith.extf %transposed : tensor<2x2xf16> to tensor<2x2xf32>
  return %wide, %zeros : tensor<2x2xf32>, tensor<2x2xf16>
}

// CHECK-LABEL: @left_alone
// CHECK-NEXT: "linalg.copy"
// CHECK-NEXT: ^bb0(%in: f16, %unused: f16):
func.func @left_alone(%x: tensor<2xf16>) -> tensor<2xf32> {
  %copy = "linalg.copy"(%x, %x) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f16, %unused: f16):
    linalg.yield %in : f16
  }) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16>
  %wide = arith.extf %copy : tensor<2xf16> to tensor<2xf32>
  return %wide : tensor<2xf32>
}

// CHECK-LABEL: @on_a_buffer
// CHECK: linalg.fill ins(%x : f32) outs(%buffer : memref<2xf32>)
func.func @on_a_buffer(%x: f32, %at: index) -> f32 {
  %half = arith.truncf %x : f32 to f16
  %buffer = memref.alloc() : memref<2xf16>
  "linalg.fill"(%half, %buffer) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f16, %unused: f16):
    linalg.yield %in : f16
  }) : (f16, memref<2xf16>) -> ()
  %read = memref.load %buffer[%at] : memref<2xf16>
  %wide = arith.extf %read : f16 to f32
  return %wide : f32
}
