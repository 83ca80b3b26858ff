// RUN: castopt --pass='demote-floats{to=f32 signatures=true}' --split-input-file %s | FileCheck %s
// With to=f32 everything is demoted, sums included.

// CHECK-LABEL: @sums
// CHECK-NOT: f64
// CHECK: return
func.func @sums(%x: tensor<8x8xf64>, %n: tensor<8xi32>) -> tensor<8xi32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f64>
  %y = stablehlo.dot %x, %x, precision = [HIGHEST, HIGHEST] : (tensor<8x8xf64>, tensor<8x8xf64>) -> tensor<8x8xf64>
  %e = stablehlo.exponential %y : tensor<8x8xf64>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<8x8xf64>, tensor<f64>) -> tensor<8xf64>
  %count = stablehlo.convert %n : (tensor<8xi32>) -> tensor<8xf64>
  %mean = stablehlo.divide %sum, %count : tensor<8xf64>
  %whole = stablehlo.convert %mean : (tensor<8xf64>) -> tensor<8xi32>
  return %whole : tensor<8xi32>
}

// -----

// CHECK-LABEL: @reduction
// CHECK-NOT: f64
// CHECK: return
func.func @reduction(%a: tensor<8xf64>, %c: tensor<f64>) -> tensor<f64> {
  %y = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]} ins(%a : tensor<8xf64>) outs(%c : tensor<f64>) {
  ^bb0(%p: f64, %total: f64):
    %sum = arith.addf %total, %p : f64
    linalg.yield %sum : f64
  } -> tensor<f64>
  return %y : tensor<f64>
}

// -----

// CHECK-LABEL: @too_large
// CHECK: arith.divf {{.*}} : f64
func.func @too_large(%x: f64) -> f64 {
  %huge = arith.constant 1.0e300 : f64
  %y = arith.divf %x, %huge : f64
  return %y : f64
}
