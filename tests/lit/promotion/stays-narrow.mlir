// RUN: castopt --pass='promote-floats{ops=all}' --split-input-file %s | FileCheck %s
// CHECK-NOT: x{{f}}32

func.func @unknown(%x: tensor<4xf16>) -> tensor<4xf16> {
  %y = "npu.gelu"(%x) : (tensor<4xf16>) -> tensor<4xf16>
  return %y : tensor<4xf16>
}

// -----

func.func @protected(%x: tensor<4xf16>) -> tensor<4xf16> attributes {castopt.keep} {
  %y = arith.mulf %x, %x : tensor<4xf16>
  return %y : tensor<4xf16>
}

// -----

func.func @body_of_an_unknown_op(%x: tensor<4xf16>) -> tensor<4xf16> {
  %y = "npu.scatter"(%x) ({
  ^bb0(%a: tensor<1xf16>, %b: tensor<1xf16>):
    %sum = stablehlo.add %a, %b : tensor<1xf16>
    stablehlo.return %sum : tensor<1xf16>
  }) : (tensor<4xf16>) -> tensor<4xf16>
  return %y : tensor<4xf16>
}

// -----

func.func @says_how_it_rounds(%a: tensor<4x4xbf16>) -> tensor<4x4xbf16> {
  %dot = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = bf16, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (tensor<4x4xbf16>, tensor<4x4xbf16>) -> tensor<4x4xbf16>
  return %dot : tensor<4x4xbf16>
}

// -----

func.func @on_buffers(%a: memref<4x4xf16>, %out: memref<4x4xf16>) {
  linalg.matmul ins(%a, %a : memref<4x4xf16>, memref<4x4xf16>) outs(%out : memref<4x4xf16>)
  return
}

// -----

// A maximum rounds nothing.
func.func @picks(%x: tensor<4xf16>, %y: tensor<4xf16>) -> tensor<4xf16> {
  %larger = arith.maximumf %x, %y : tensor<4xf16>
  return %larger : tensor<4xf16>
}
