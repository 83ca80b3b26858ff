// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// The named op widens its inputs to the accumulator's type itself, so the two f32 copies are not needed.

// GONE-NOT: arith.extf
// CHECK-LABEL: @widened_floats_before_a_batch_matmul{{[(]}}
// CHECK-SAME: %[[A:[a-z_0-9]+]]:
// CHECK-SAME: %[[B:[a-z_0-9]+]]:
// CHECK: linalg.batch_matmul {{.*}}ins(%[[A]], %[[B]] : tensor<2x3x4xbf16>, tensor<2x4x5xbf16>) outs({{.*}} : tensor<2x3x5xf32>)
func.func @widened_floats_before_a_batch_matmul(%queries: tensor<2x3x4xbf16>, %keys: tensor<2x4x5xbf16>, %start: tensor<2x3x5xf32>) -> tensor<2x3x5xf32> {
  %a = arith.extf %queries : tensor<2x3x4xbf16> to tensor<2x3x4xf32>
  %b = arith.extf %keys : tensor<2x4x5xbf16> to tensor<2x4x5xf32>
  %scores = linalg.batch_matmul ins(%a, %b : tensor<2x3x4xf32>, tensor<2x4x5xf32>) outs(%start : tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  return %scores : tensor<2x3x5xf32>
}
