// RUN: castopt --pass='remove-redundant-casts{sums=true}' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: castopt.keep protects it (stablehlo.reduce at
func.func @f(%x: tensor<8xbf16>, %start: tensor<bf16>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %s = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] {castopt.keep} : (tensor<8xbf16>, tensor<bf16>) -> tensor<bf16>
  %w = stablehlo.convert %s : (tensor<bf16>) -> tensor<f32>
  return %w : tensor<f32>
}

// -----

// The narrow sum is needed too.
// CHECK: kept stablehlo.convert {{.*}}(func.return at
func.func @f(%x: tensor<8xbf16>, %start: tensor<bf16>) -> (tensor<f32>, tensor<bf16>) {
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %s = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8xbf16>, tensor<bf16>) -> tensor<bf16>
  %w = stablehlo.convert %s : (tensor<bf16>) -> tensor<f32>
  return %w, %s : tensor<f32>, tensor<bf16>
}

// -----

// CHECK: passing through f8E5M2 is quantisation
func.func @f(%x: tensor<8xf8E5M2>, %start: tensor<f8E5M2>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f8E5M2>
  %s = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8xf8E5M2>, tensor<f8E5M2>) -> tensor<f8E5M2>
  %w = stablehlo.convert %s : (tensor<f8E5M2>) -> tensor<f32>
  return %w : tensor<f32>
}

// -----

// CHECK: an accumulator has at most 32 bits
func.func @f(%x: tensor<8xf32>, %start: tensor<f32>) -> tensor<f64> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32>
  %w = stablehlo.convert %s : (tensor<f32>) -> tensor<f64>
  return %w : tensor<f64>
}

// -----

// The input and the start would each need a cast.
// CHECK: to tensor<f32>: no fewer casts would be left
func.func @f(%x: tensor<8xbf16>, %start: tensor<bf16>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %s = stablehlo.reduce(%x init: %start) applies stablehlo.add across dimensions = [0] : (tensor<8xbf16>, tensor<bf16>) -> tensor<bf16>
  %w = stablehlo.convert %s : (tensor<bf16>) -> tensor<f32>
  return %w : tensor<f32>
}

// -----

// The sum would be done in f32, with a cast on each side.
// CHECK: to tensor<f64>: no fewer casts would be left
func.func @f(%x: tensor<8xbf16>, %start: tensor<bf16>) -> tensor<f64> {
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %s = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8xbf16>, tensor<bf16>) -> tensor<bf16>
  %w = stablehlo.convert %s : (tensor<bf16>) -> tensor<f64>
  return %w : tensor<f64>
}
