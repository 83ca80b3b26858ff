// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: and end as another type
func.func @f(%x: tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4x!quant.uniform<i8:f32, 0.25>> {
  %real = quant.dcast %x : tensor<4x!quant.uniform<i8:f32, 0.5>> to tensor<4xf32>
  %codes = quant.qcast %real : tensor<4xf32> to tensor<4x!quant.uniform<i8:f32, 0.25>>
  return %codes : tensor<4x!quant.uniform<i8:f32, 0.25>>
}

// -----

// CHECK: MLIR's default lowering takes no 'vector.contract' of mixed types
func.func @f(%a: vector<4x4xf16>) -> vector<4x4xf32> {
  %zero = arith.constant dense<0.0> : vector<4x4xf16>
  %d = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"], kind = #vector.kind<add>} %a, %a, %zero : vector<4x4xf16>, vector<4x4xf16> into vector<4x4xf16>
  %w = arith.extf %d : vector<4x4xf16> to vector<4x4xf32>
  return %w : vector<4x4xf32>
}
