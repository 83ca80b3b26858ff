// RUN: castopt --pass='demote-floats{to=bf16}' --explain %s 2>&1 | FileCheck %s
// RUN: castopt --pass='demote-floats{to=bf16 target=any}' %s | FileCheck %s --check-prefix=ANY
// A contraction adds up in f32 where the target allows that.

// CHECK-DAG: remark: kept vector.contract {{.*}}: MLIR's default lowering takes no 'vector.contract' of mixed types
// CHECK-DAG: %y = stablehlo.dot {{.*}} (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xbf16>
// ANY: stablehlo.dot {{.*}} (tensor<8x8xbf16>, tensor<8x8xbf16>) -> tensor<8x8xf32>
// ANY: vector.contract {{.*}} vector<8xbf16>, vector<8xbf16> into f32
func.func @dot(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %y = stablehlo.dot %x, %x : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}
func.func @contract(%a: vector<8xf32>, %b: vector<8xf32>, %c: f32) -> f32 {
  %y = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<add>} %a, %b, %c : vector<8xf32>, vector<8xf32> into f32
  return %y : f32
}

// CHECK-DAG: remark: kept tt.dot {{.*}}: 'tt.dot' may not take bf16
#mma = #ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 8]}>
!left = tensor<16x16xf32, #ttg.dot_op<{opIdx = 0, parent = #mma, kWidth = 1}>>
!right = tensor<16x16xf32, #ttg.dot_op<{opIdx = 1, parent = #mma, kWidth = 1}>>
tt.func @laid_out(%a: !left, %b: !right, %c: tensor<16x16xf32, #mma>) -> tensor<16x16xf32, #mma> {
  %d = tt.dot %a, %b, %c : !left * !right -> tensor<16x16xf32, #mma>
  tt.return %d : tensor<16x16xf32, #mma>
}
