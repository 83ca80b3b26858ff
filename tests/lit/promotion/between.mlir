// RUN: castopt --pass='promote-floats{ops=all}' --split-input-file %s | FileCheck %s

// CHECK-LABEL: @through_a_view_and_a_call
// CHECK: arith.mulf {{.*}}xf32>
// CHECK-NEXT: tensor.collapse_shape {{.*}} into tensor<4xf32>
// CHECK-NEXT: call @root({{.*}} : (tensor<4xf32>)
func.func @through_a_view_and_a_call(%x: tensor<2x2xf16>) -> tensor<4xf16> {
  %square = arith.mulf %x, %x : tensor<2x2xf16>
  %flat = tensor.collapse_shape %square [[0, 1]] : tensor<2x2xf16> into tensor<4xf16>
  %root = call @root(%flat) : (tensor<4xf16>) -> tensor<4xf16>
  return %root : tensor<4xf16>
}
func.func private @root(%x: tensor<4xf16>) -> tensor<4xf16> {
  %root = math.sqrt %x : tensor<4xf16>
  return %root : tensor<4xf16>
}

// -----

// A position past 256 is not rounded on its way to the product.
// CHECK-LABEL: @from_an_integer
// CHECK: %[[WIDE:.*]] = arith.sitofp %position : i32 to f32
// CHECK: arith.mulf %[[WIDE]],
func.func @from_an_integer(%position: i32, %rate: bf16) -> bf16 {
  %short = arith.sitofp %position : i32 to bf16
  %angle = arith.mulf %short, %rate : bf16
  return %angle : bf16
}

// -----

// CHECK-LABEL: @marked_keep
// CHECK-NEXT: arith.mulf %x, %x {castopt.keep} : f16
// CHECK: math.sqrt {{.*}} : f32
func.func @marked_keep(%x: f16) -> f16 {
  %square = arith.mulf %x, %x {castopt.keep} : f16
  %root = math.sqrt %square : f16
  return %root : f16
}

// -----

// CHECK-LABEL: @snaps_to_a_grid
// CHECK: arith.addf {{.*}} : f32
// CHECK-NEXT: arith.truncf
// CHECK: arith.subf {{.*}} : f32
func.func @snaps_to_a_grid(%x: f16) -> f16 {
  %shift = arith.constant 1536.0 : f16
  %sum = arith.addf %x, %shift : f16
  %whole = arith.subf %sum, %shift : f16
  return %whole : f16
}
