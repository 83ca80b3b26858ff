// RUN: castopt --pass=linalg-specialize-generic-ops %s | FileCheck %s

// CHECK: linalg.batch_matmul {tag = "mine"} ins(%left, %right : tensor<2x3x4xcomplex<f32>>, tensor<2x4x5xcomplex<f32>>)
// CHECK-SAME: -> tensor<2x3x5xcomplex<f32>> loc("here")
func.func @f(%left: tensor<2x3x4xcomplex<f32>>, %right: tensor<2x4x5xcomplex<f32>>, %start: tensor<2x3x5xcomplex<f32>>) -> tensor<2x3x5xcomplex<f32>> {
  %total = linalg.generic {
      indexing_maps = [affine_map<(k, n, b, m) -> (b, k, n)>, affine_map<(k, n, b, m) -> (b, m, k)>, affine_map<(k, n, b, m) -> (b, m, n)>],
      iterator_types = ["reduction", "parallel", "parallel", "parallel"]}
      ins(%right, %left : tensor<2x4x5xcomplex<f32>>, tensor<2x3x4xcomplex<f32>>) outs(%start : tensor<2x3x5xcomplex<f32>>) attrs = {tag = "mine"} {
  ^bb0(%r: complex<f32>, %l: complex<f32>, %acc: complex<f32>):
    %product = complex.mul %l, %r : complex<f32>
    %sum = complex.add %product, %acc : complex<f32>
    linalg.yield %sum : complex<f32>
  } -> tensor<2x3x5xcomplex<f32>> loc("here")
  return %total : tensor<2x3x5xcomplex<f32>>
}
