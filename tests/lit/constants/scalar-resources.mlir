// RUN: castopt --pass=fold-constant-casts --split-input-file %s | FileCheck %s

// A resource with one element is a splat, so it may grow. The resource goes with its last user.
// CHECK-LABEL: @widened
// CHECK-NEXT: arith.constant dense<1.500000e+00> : tensor<f32>
// CHECK-NEXT: return
// CHECK-NOT: scale
func.func @widened() -> tensor<f32> {
  %c = arith.constant dense_resource<scale> : tensor<f16>
  %wide = arith.extf %c : tensor<f16> to tensor<f32>
  return %wide : tensor<f32>
}
{-# dialect_resources: {builtin: {scale: "0x08000000003E"}} #-}

// -----

// CHECK-LABEL: @also_used_as_it_is
// CHECK-DAG: arith.constant dense_resource<scale> : tensor<1xf16>
// CHECK-DAG: arith.constant dense<1.500000e+00> : tensor<1xf32>
// CHECK-NOT: arith.extf
// CHECK: scale: "0x08000000003E"
func.func @also_used_as_it_is() -> (tensor<1xf32>, tensor<1xf16>) {
  %c = arith.constant dense_resource<scale> : tensor<1xf16>
  %wide = arith.extf %c : tensor<1xf16> to tensor<1xf32>
  return %wide, %c : tensor<1xf32>, tensor<1xf16>
}
{-# dialect_resources: {builtin: {scale: "0x08000000003E"}} #-}

// -----

// Unlike a hex string, a resource is never repeated to fill its type. One that the file lacks is not known.
// CHECK-LABEL: @not_a_splat
// CHECK: arith.extf %short
// CHECK: arith.extf %missing
func.func @not_a_splat() -> (tensor<2xf32>, tensor<f32>) {
  %short = arith.constant dense_resource<scale> : tensor<2xf16>
  %a = arith.extf %short : tensor<2xf16> to tensor<2xf32>
  %missing = arith.constant dense_resource<__elided__> : tensor<f16>
  %b = arith.extf %missing : tensor<f16> to tensor<f32>
  return %a, %b : tensor<2xf32>, tensor<f32>
}
{-# dialect_resources: {builtin: {scale: "0x08000000003E"}} #-}
