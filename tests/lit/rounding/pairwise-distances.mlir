// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s
// RUN: castopt --pass=promote-floats %s | FileCheck %s
// On the diagonal the norms and the dot round to the same number and cancel, so neither rounding may go alone.

// CHECK: stablehlo.{{dot_general|convert}} {{.*}} -> tensor<32x32xf16>
// CHECK: stablehlo.convert {{.*}} -> tensor<32xf16>
module @jit__lambda attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<32x64xf16>) -> (tensor<32x32xf32> {jax.result_info = "result[0]"}) {
    %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<32x64xf16>) -> tensor<64x32xf16>
    %1 = stablehlo.dot_general %arg0, %0, contracting_dims = [1] x [0], precision = [DEFAULT, DEFAULT] : (tensor<32x64xf16>, tensor<64x32xf16>) -> tensor<32x32xf16>
    %2 = stablehlo.multiply %arg0, %arg0 : tensor<32x64xf16>
    %3 = stablehlo.convert %2 : (tensor<32x64xf16>) -> tensor<32x64xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %4 = stablehlo.reduce(%3 init: %cst) applies stablehlo.add across dimensions = [1] : (tensor<32x64xf32>, tensor<f32>) -> tensor<32xf32>
    %5 = stablehlo.convert %4 : (tensor<32xf32>) -> tensor<32xf16>
    %6 = stablehlo.broadcast_in_dim %5, dims = [0] : (tensor<32xf16>) -> tensor<32x1xf16>
    %7 = stablehlo.convert %6 : (tensor<32x1xf16>) -> tensor<32x1xf32>
    %8 = stablehlo.broadcast_in_dim %5, dims = [1] : (tensor<32xf16>) -> tensor<1x32xf16>
    %9 = stablehlo.convert %8 : (tensor<1x32xf16>) -> tensor<1x32xf32>
    %10 = stablehlo.broadcast_in_dim %7, dims = [0, 1] : (tensor<32x1xf32>) -> tensor<32x32xf32>
    %11 = stablehlo.broadcast_in_dim %9, dims = [0, 1] : (tensor<1x32xf32>) -> tensor<32x32xf32>
    %12 = stablehlo.add %10, %11 : tensor<32x32xf32>
    %13 = stablehlo.convert %1 : (tensor<32x32xf16>) -> tensor<32x32xf32>
    %cst_0 = stablehlo.constant dense<2.000000e+00> : tensor<f32>
    %14 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<32x32xf32>
    %15 = stablehlo.multiply %14, %13 : tensor<32x32xf32>
    %16 = stablehlo.subtract %12, %15 : tensor<32x32xf32>
    %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %17 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f32>) -> tensor<32x32xf32>
    %18 = stablehlo.maximum %16, %17 : tensor<32x32xf32>
    %19 = stablehlo.sqrt %18 : tensor<32x32xf32>
    return %19 : tensor<32x32xf32>
  }
}
