// passes: remove-redundant-casts
// One generic rounds the scores, one takes their maximum, and one subtracts it. Both rounded or both wide is right.
// Witness: the top score 2049 rounds to 2048. Less its maximum it must be 0; wide less rounded is 1.

// prints: 0.000000e+00
#each = affine_map<(d0) -> (d0)>
#all = affine_map<(d0) -> ()>
func.func @shift(%scores: tensor<2xf32>) -> tensor<2xf32> {
  %blank = tensor.empty() : tensor<2xf16>
  %halves = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]} ins(%scores : tensor<2xf32>) outs(%blank : tensor<2xf16>) {
  ^bb0(%score: f32, %unused: f16):
    %short = arith.truncf %score : f32 to f16
    linalg.yield %short : f16
  } -> tensor<2xf16>
  %lowest = arith.constant 0xFC00 : f16
  %cell = tensor.empty() : tensor<f16>
  %floor = linalg.fill ins(%lowest : f16) outs(%cell : tensor<f16>) -> tensor<f16>
  %peak = linalg.generic {indexing_maps = [#each, #all], iterator_types = ["reduction"]} ins(%halves : tensor<2xf16>) outs(%floor : tensor<f16>) {
  ^bb0(%next: f16, %best: f16):
    %larger = arith.maximumf %next, %best : f16
    linalg.yield %larger : f16
  } -> tensor<f16>
  %room = tensor.empty() : tensor<2xf32>
  %shifted = linalg.generic {indexing_maps = [#each, #all, #each], iterator_types = ["parallel"]} ins(%halves, %peak : tensor<2xf16>, tensor<f16>) outs(%room : tensor<2xf32>) {
  ^bb0(%own: f16, %top: f16, %unused: f32):
    %wide_own = arith.extf %own : f16 to f32
    %wide_top = arith.extf %top : f16 to f32
    %gap = arith.subf %wide_own, %wide_top : f32
    linalg.yield %gap : f32
  } -> tensor<2xf32>
  return %shifted : tensor<2xf32>
}
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %scores = arith.constant dense<[2049.0, 3.0]> : tensor<2xf32>
  %shifted = func.call @shift(%scores) : (tensor<2xf32>) -> tensor<2xf32>
  %got = tensor.extract %shifted[%c0] : tensor<2xf32>
  return %got : f32
}
