// RUN: castopt --pass=demote-floats --split-input-file %s | FileCheck %s
// Weights and the inputs of contractions become narrow, in each dialect's own way.

// CHECK-LABEL: @shared_input
// CHECK-NEXT: %[[X:.*]] = stablehlo.convert %x
// CHECK-NEXT: stablehlo.dot %[[X]], %[[X]] : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf32>
// CHECK-NEXT: stablehlo.add %y, %x : tensor<4x4xf32>
func.func @shared_input(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %y = stablehlo.dot %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  %sum = stablehlo.add %y, %x : tensor<4x4xf32>
  return %sum : tensor<4x4xf32>
}

// -----

// CHECK-LABEL: @casts_that_were_there
// CHECK-NEXT: %[[W:.*]] = stablehlo.convert %codes : (tensor<4x4xi8>) -> tensor<4x4xf16>
// CHECK-NEXT: stablehlo.dot %x, %[[W]]
func.func @casts_that_were_there(%x: tensor<4x4xf16>, %codes: tensor<4x4xi8>) -> tensor<4x4xf32> {
  %wide = stablehlo.convert %x : (tensor<4x4xf16>) -> tensor<4x4xf32>
  %same = stablehlo.convert %wide : tensor<4x4xf32>
  %w = stablehlo.convert %codes : (tensor<4x4xi8>) -> tensor<4x4xf32>
  %y = stablehlo.dot %same, %w : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %y : tensor<4x4xf32>
}

// -----

// A weight is carried narrow through the loop and the call. The state is computed anew, so it stays wide.
// CHECK-LABEL: @in_a_loop
// CHECK: stablehlo.while({{.*}}) : tensor<2x2xf16>, tensor<2x2xf32>
// CHECK: func.func private @step(%h: tensor<2x2xf32>, %w: tensor<2x2xf16>)
func.func @in_a_loop(%x: tensor<2x2xf32>, %go: tensor<i1>) -> tensor<2x2xf32> {
  %w = stablehlo.constant dense<[[0.1, 0.2], [0.3, 0.4]]> : tensor<2x2xf32>
  %r:2 = stablehlo.while(%v = %w, %h = %x) : tensor<2x2xf32>, tensor<2x2xf32> cond {
    stablehlo.return %go : tensor<i1>
  } do {
    %next = func.call @step(%h, %v) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
    stablehlo.return %v, %next : tensor<2x2xf32>, tensor<2x2xf32>
  }
  return %r#1 : tensor<2x2xf32>
}
func.func private @step(%h: tensor<2x2xf32>, %w: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %y = stablehlo.dot %h, %w : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

// CHECK-LABEL: @cast_before_the_loop
// CHECK: arith.truncf
// CHECK: scf.for
// CHECK: arith.truncf
// CHECK: linalg.matmul ins({{.*}} : tensor<4x4xf16>, tensor<4x4xf16>) outs(%h : tensor<4x4xf32>)
func.func @cast_before_the_loop(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>, %from: index, %to: index) -> tensor<4x4xf32> {
  %r = scf.for %i = %from to %to step %from iter_args(%h = %x) -> tensor<4x4xf32> {
    %y = linalg.matmul ins(%h, %w : tensor<4x4xf32>, tensor<4x4xf32>) outs(%h : tensor<4x4xf32>) -> tensor<4x4xf32>
    scf.yield %y : tensor<4x4xf32>
  }
  return %r : tensor<4x4xf32>
}

// -----

// CHECK-LABEL: @written_as_a_generic
// CHECK: ins(%{{.*}}, %{{.*}} : tensor<8xf16>, tensor<8xf16>) outs(%c : tensor<f32>)
// CHECK-COUNT-2: arith.extf
// CHECK-NEXT: arith.mulf {{.*}} : f32
#all = affine_map<(k) -> (k)>
#none = affine_map<(k) -> ()>
func.func @written_as_a_generic(%a: tensor<8xf32>, %b: tensor<8xf32>, %c: tensor<f32>) -> tensor<f32> {
  %y = linalg.generic {indexing_maps = [#all, #all, #none], iterator_types = ["reduction"]} ins(%a, %b : tensor<8xf32>, tensor<8xf32>) outs(%c : tensor<f32>) {
  ^bb0(%p: f32, %q: f32, %total: f32):
    %product = arith.mulf %p, %q : f32
    %sum = arith.addf %total, %product : f32
    linalg.yield %sum : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @tosa
// CHECK: tosa.matmul {{.*}} : (tensor<1x4x4xf16>, tensor<1x4x4xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x4x4xf32>
// CHECK: tosa.conv2d {{.*}}acc_type = f32{{.*}} -> tensor<1x4x4x2xf16>
func.func @tosa(%a: tensor<1x4x4xf32>, %image: tensor<1x4x4x1xf32>, %bias: tensor<2xf32>) -> (tensor<1x4x4xf32>, tensor<1x4x4x2xf32>) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w = "tosa.const"() <{values = dense<[[[[0.5]]], [[[0.3]]]]> : tensor<2x1x1x1xf32>}> : () -> tensor<2x1x1x1xf32>
  %y = tosa.matmul %a, %a, %zero, %zero : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4xf32>
  %z = tosa.conv2d %image, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x1xf32>, tensor<2x1x1x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x2xf32>
  return %y, %z : tensor<1x4x4xf32>, tensor<1x4x4x2xf32>
}

// -----

// CHECK-LABEL: @torch
// CHECK: torch.aten.mm {{.*}} !torch.vtensor<[4,4],f16>, !torch.vtensor<[4,4],f16> -> !torch.vtensor<[4,4],f16>
// CHECK-NEXT: torch.aten.to.dtype %y, %int6
func.func @torch(%a: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %y = torch.aten.mm %a, %a : !torch.vtensor<[4,4],f32>, !torch.vtensor<[4,4],f32> -> !torch.vtensor<[4,4],f32>
  return %y : !torch.vtensor<[4,4],f32>
}

// -----

// CHECK-LABEL: @imported_onnx
// CHECK-NEXT: torch.operator "onnx.Cast"(%a) {torch.onnx.to = 10 : si64}
// CHECK-NEXT: torch.operator "onnx.MatMul"{{.*}} -> !torch.vtensor<[4,4],f16>
// CHECK-NEXT: torch.operator "onnx.Cast"(%y) {torch.onnx.to = 1 : si64}
func.func @imported_onnx(%a: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %y = torch.operator "onnx.MatMul"(%a, %a) : (!torch.vtensor<[4,4],f32>, !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32>
  return %y : !torch.vtensor<[4,4],f32>
}

// -----

// CHECK: memref.global "private" constant @w : memref<2x2xf16>
// CHECK: linalg.matmul ins(%x, %w : memref<2x2xf32>, memref<2x2xf16>) outs(%y : memref<2x2xf32>)
memref.global "private" constant @w : memref<2x2xf32> = dense<[[0.1, 0.2], [0.3, 0.4]]>
func.func @buffers(%x: memref<2x2xf32>, %y: memref<2x2xf32>) {
  %w = memref.get_global @w : memref<2x2xf32>
  linalg.matmul ins(%x, %w : memref<2x2xf32>, memref<2x2xf32>) outs(%y : memref<2x2xf32>)
  return
}

// -----

// JAX passes the 0 of `where(c, x, 0)` as an integer. It is no position, so the dot is narrow.
// CHECK-LABEL: @integer_from_a_caller
// CHECK: stablehlo.dot_general {{.*}} : (tensor<f16>, tensor<f16>) -> tensor<f32>
func.func @integer_from_a_caller(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %y = call @to_float(%zero) : (tensor<i32>) -> tensor<f32>
  %z = stablehlo.dot_general %x, %y, contracting_dims = [] x [] : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %z : tensor<f32>
}
func.func private @to_float(%n: tensor<i32>) -> tensor<f32> {
  %y = stablehlo.convert %n : (tensor<i32>) -> tensor<f32>
  return %y : tensor<f32>
}
