// RUN: castopt --pass=canonicalize --split-input-file --explain %s 2>%t | FileCheck %s --check-prefixes=CHECK,PORTABLE
// RUN: FileCheck %s --check-prefix=WHY --input-file=%t
// RUN: castopt --pass='canonicalize{target=any}' --split-input-file %s | FileCheck %s --check-prefixes=CHECK,ANY

// CHECK-LABEL: @joined
// CHECK-NEXT: tensor.concat dim(0) %a, %b : (tensor<2x3x!code>, tensor<1x3x!code>) -> tensor<3x3x!code>
// CHECK-NEXT: tensor.collapse_shape {{.*}} into tensor<9x!code>
// CHECK-NEXT: return
!code = !quant.uniform<i8:f32, 0.25:3>
func.func @joined(%a: tensor<2x3x!code>, %b: tensor<1x3x!code>) -> tensor<9x!code> {
  %x = quant.dcast %a : tensor<2x3x!code> to tensor<2x3xf32>
  %y = quant.dcast %b : tensor<1x3x!code> to tensor<1x3xf32>
  %both = tensor.concat dim(0) %x, %y : (tensor<2x3xf32>, tensor<1x3xf32>) -> tensor<3x3xf32>
  %flat = tensor.collapse_shape %both [[0, 1]] : tensor<3x3xf32> into tensor<9xf32>
  %again = quant.qcast %flat : tensor<9xf32> to tensor<9x!code>
  return %again : tensor<9x!code>
}

// -----

// CHECK-LABEL: @in_stablehlo
// CHECK-NEXT: stablehlo.transpose %codes
// CHECK-NEXT: return
!code = !quant.uniform<u8:f32, 0.5:128>
func.func @in_stablehlo(%codes: tensor<2x3x!code>) -> tensor<3x2x!code> {
  %real = stablehlo.uniform_dequantize %codes : (tensor<2x3x!code>) -> tensor<2x3xf32>
  %transposed = stablehlo.transpose %real, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %again = stablehlo.uniform_quantize %transposed : (tensor<3x2xf32>) -> tensor<3x2x!code>
  return %again : tensor<3x2x!code>
}

// -----

// CHECK-LABEL: @a_scale_for_each_row
// CHECK: quant.qcast
// WHY: a view may move an element to a channel with another scale
!rows = !quant.uniform<i8:f32:0, {0.25, 0.5}>
func.func @a_scale_for_each_row(%codes: tensor<2x2x!rows>) -> tensor<2x2x!rows> {
  %real = quant.dcast %codes : tensor<2x2x!rows> to tensor<2x2xf32>
  %transposed = stablehlo.transpose %real, dims = [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %again = quant.qcast %transposed : tensor<2x2xf32> to tensor<2x2x!rows>
  return %again : tensor<2x2x!rows>
}

// -----

// The number 0.0 has the code 3.
// CHECK-LABEL: @padded
// CHECK: stablehlo.uniform_quantize
// WHY: 'stablehlo.pad' may not take !code
!code = !quant.uniform<i8:f32, 0.25:3>
func.func @padded(%codes: tensor<2x!code>) -> tensor<3x!code> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %real = stablehlo.uniform_dequantize %codes : (tensor<2x!code>) -> tensor<2xf32>
  %longer = stablehlo.pad %real, %zero, low = [1], high = [0], interior = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<3xf32>
  %again = stablehlo.uniform_quantize %longer : (tensor<3xf32>) -> tensor<3x!code>
  return %again : tensor<3x!code>
}

// -----

// CHECK-LABEL: @quantised_here
// PORTABLE: into tensor<6xf32>
// ANY: into tensor<6x!code>
// WHY: lower-quant-ops does not lower 'tensor.collapse_shape' on !code
!code = !quant.uniform<i8:f32, 0.25:3>
func.func @quantised_here(%x: tensor<2x3xf32>) -> tensor<6x!code> {
  %codes = quant.qcast %x : tensor<2x3xf32> to tensor<2x3x!code>
  %real = quant.dcast %codes : tensor<2x3x!code> to tensor<2x3xf32>
  %flat = tensor.collapse_shape %real [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %again = quant.qcast %flat : tensor<6xf32> to tensor<6x!code>
  return %again : tensor<6x!code>
}

// -----

// CHECK-LABEL: @nibbles
// PORTABLE: -> tensor<3xf32>
// ANY: stablehlo.slice %codes
// WHY: no back end is known to run 'stablehlo.slice' on packed codes
!code = !quant.uniform<i4:f32, 0.25:1>
func.func @nibbles(%codes: tensor<4x!code>) -> tensor<3x!code> {
  %real = stablehlo.uniform_dequantize %codes : (tensor<4x!code>) -> tensor<4xf32>
  %part = stablehlo.slice %real [1:4] : (tensor<4xf32>) -> tensor<3xf32>
  %again = stablehlo.uniform_quantize %part : (tensor<3xf32>) -> tensor<3x!code>
  return %again : tensor<3x!code>
}
