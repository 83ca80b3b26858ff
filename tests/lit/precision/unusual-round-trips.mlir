// RUN: castopt --pass='remove-redundant-casts' --split-input-file %s | FileCheck %s
// The first cast of a round trip may come from a type that is no wider, or may also change the layout.

// -----

// CHECK: stablehlo.convert %x : (tensor<4xf16>) -> tensor<4xf32>
// CHECK-NEXT: return
func.func @main(%x: tensor<4xf16>) -> tensor<4xf32> {
%a = stablehlo.convert %x : (tensor<4xf16>) -> tensor<4xbf16>
%b = stablehlo.convert %a : (tensor<4xbf16>) -> tensor<4xf32>
return %b : tensor<4xf32>
}

// -----

// CHECK: migraphx.convert %x : <2x3xf32, 1x2> to <2x3xf32, 3x1>
// CHECK-NEXT: return
func.func @main(%x: !migraphx.shaped<2x3xf32, 1x2>) -> !migraphx.shaped<2x3xf32, 3x1> {
%w = migraphx.convert %x : <2x3xf32, 1x2> to <2x3xf16, 3x1>
%b = migraphx.convert %w : <2x3xf16, 3x1> to <2x3xf32, 3x1>
return %b : !migraphx.shaped<2x3xf32, 3x1>
}
