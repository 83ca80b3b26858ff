// RUN: castopt --pass=canonicalize --summary %s -o /dev/null 2>&1 | FileCheck %s

// CHECK: total 4 4 ~4,320 ~4,320
// CHECK-NEXT: ~ takes 16 for each size and trip count that is not static, in 1 cast before and 1 after
// CHECK: kept casts that cost most, by reason:
// CHECK-NEXT: 95% 4,096 bytes in 1 cast: stablehlo.convert f32 to bf16
// CHECK-NEXT: why: the argument is only ever cast
// CHECK-NEXT: removed by: --pass='canonicalize{arguments=true}'
// CHECK: removed by: --pass='remove-redundant-casts'
// CHECK: removed by: taking castopt.keep away
// CHECK: by layer:
// CHECK-NEXT: 95% 4,096 bytes in 1 cast: encoder/dense
// CHECK: 4% 192 bytes in 2 casts: encoder/norm
// CHECK: by Python line:
// CHECK-NEXT: 95% 4,096 bytes in 1 cast: model.py:12
#dense = loc("model.py":12:4)
#norm = loc("model.py":20:4)
func.func @main(%w: tensor<?x64xf32>, %x: tensor<32xf32>, %y: tensor<16xf16>) -> (tensor<?x64xbf16>, tensor<32xf32>, tensor<16xf32>) {
  %short = stablehlo.convert %w : (tensor<?x64xf32>) -> tensor<?x64xbf16> loc("jit(apply)/encoder/dense/convert"(#dense))
  %exp = stablehlo.exponential %x : tensor<32xf32>
  %half = stablehlo.convert %exp : (tensor<32xf32>) -> tensor<32xf16> loc("jit(apply)/encoder/norm/convert"(#norm))
  %wide = stablehlo.convert %half : (tensor<32xf16>) -> tensor<32xf32> loc("jit(apply)/encoder/norm/convert"(#norm))
  %kept = stablehlo.convert %y {castopt.keep} : (tensor<16xf16>) -> tensor<16xf32>
  return %short, %wide, %kept : tensor<?x64xbf16>, tensor<32xf32>, tensor<16xf32>
}
