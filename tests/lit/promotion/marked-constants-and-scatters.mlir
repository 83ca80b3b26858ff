// RUN: castopt --pass='promote-floats{ops=marked}' --split-input-file %s | FileCheck %s
// RUN: castopt --pass='promote-floats{ops=all}' --split-input-file %s | FileCheck %s

// 73728 is infinite in f16, and is still whole in the file.
// CHECK-LABEL: @marked_cast_of_a_count
// CHECK: %[[COUNT:.+]] = stablehlo.convert %whole : (tensor<8xi32>) -> tensor<8xf32>
// CHECK: stablehlo.divide %{{.+}}, %[[COUNT]] {castopt.wide} : tensor<8xf32>
func.func @marked_cast_of_a_count(%x: tensor<8xf16>) -> tensor<8xf16> {
  %whole = stablehlo.constant dense<73728> : tensor<8xi32>
  %count = stablehlo.convert %whole {castopt.wide} : (tensor<8xi32>) -> tensor<8xf16>
  %mean = stablehlo.divide %x, %count {castopt.wide} : tensor<8xf16>
  return %mean : tensor<8xf16>
}

// -----

// CHECK-LABEL: @marked_cast_of_weights
// CHECK: stablehlo.dot %x, %weights {castopt.wide} : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
func.func @marked_cast_of_weights(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %weights = stablehlo.constant dense<[[0.1, 0.2], [0.3, 0.4]]> : tensor<2x2xf32>
  %a = stablehlo.convert %x : (tensor<2x2xf32>) -> tensor<2x2xbf16>
  %b = stablehlo.convert %weights {castopt.wide} : (tensor<2x2xf32>) -> tensor<2x2xbf16>
  %y = stablehlo.dot %a, %b {castopt.wide} : (tensor<2x2xbf16>, tensor<2x2xbf16>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

// CHECK-LABEL: @unmarked_cast_of_a_constant
// CHECK: stablehlo.convert %tenth : (tensor<8xf32>) -> tensor<8xf16>
func.func @unmarked_cast_of_a_constant(%x: tensor<8xf16>) -> tensor<8xf16> {
  %tenth = stablehlo.constant dense<0.1> : tensor<8xf32>
  %rounded = stablehlo.convert %tenth : (tensor<8xf32>) -> tensor<8xf16>
  %y = stablehlo.multiply %x, %rounded {castopt.wide} : tensor<8xf16>
  return %y : tensor<8xf16>
}

// -----

// CHECK-LABEL: @marked_scatter
// CHECK: ^bb0(%a: tensor<f32>, %b: tensor<f32>):
// CHECK-NEXT: %sum = stablehlo.add %a, %b : tensor<f32>
// CHECK-NEXT: stablehlo.return %sum : tensor<f32>
// CHECK-NEXT: (tensor<4xf32>, tensor<64x1xi32>, tensor<64xf32>) -> tensor<4xf32>
func.func @marked_scatter(%x: tensor<4xbf16>, %at: tensor<64x1xi32>, %terms: tensor<64xbf16>) -> tensor<4xbf16> {
  %y = "stablehlo.scatter"(%x, %at, %terms) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
    %sum = stablehlo.add %a, %b : tensor<bf16>
    stablehlo.return %sum : tensor<bf16>
  }) {castopt.wide} : (tensor<4xbf16>, tensor<64x1xi32>, tensor<64xbf16>) -> tensor<4xbf16>
  return %y : tensor<4xbf16>
}

// -----

// CHECK-LABEL: @unmarked_scatter
// CHECK-NOT: f32
func.func @unmarked_scatter(%x: tensor<4xbf16>, %at: tensor<64x1xi32>, %terms: tensor<64xbf16>) -> tensor<4xbf16> {
  %y = "stablehlo.scatter"(%x, %at, %terms) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
    %sum = stablehlo.add %a, %b : tensor<bf16>
    stablehlo.return %sum : tensor<bf16>
  }) : (tensor<4xbf16>, tensor<64x1xi32>, tensor<64xbf16>) -> tensor<4xbf16>
  return %y : tensor<4xbf16>
}
