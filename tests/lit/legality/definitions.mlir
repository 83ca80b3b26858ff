// RUN: castopt --pass=remove-redundant-casts --split-input-file %s | FileCheck %s

// The attributes that MIGraphX hands over change nothing.
// CHECK: @as_migraphx_writes_it(
// CHECK-NEXT: %spread = migraphx.multibroadcast %x {{.*}} : <1xf16, 1> -> <4xf16, 0>
// CHECK-NEXT: return %spread :
func.func @as_migraphx_writes_it(%x: !migraphx.shaped<1xf16, 1>) -> !migraphx.shaped<4xf16, 0> {
  %wide = migraphx.convert %x {target_type = 2 : i64} : <1xf16, 1> to <1xf32, 1>
  %spread = migraphx.multibroadcast %wide {out_dyn_dims = [], out_lens = [4]} : <1xf32, 1> -> <4xf32, 0>
  %back = migraphx.convert %spread {target_type = 1 : i64} : <4xf32, 0> to <4xf16, 0>
  return %back : !migraphx.shaped<4xf16, 0>
}

// -----

// CHECK: @tosa_matmul_of_bf16(
// CHECK-NEXT: tosa.matmul {{.*}} -> tensor<1x4x4xf32>
// CHECK-NEXT: return
func.func @tosa_matmul_of_bf16(%a: tensor<1x4x4xbf16>, %z: tensor<1xbf16>) -> tensor<1x4x4xf32> {
  %d = tosa.matmul %a, %a, %z, %z : (tensor<1x4x4xbf16>, tensor<1x4x4xbf16>, tensor<1xbf16>, tensor<1xbf16>) -> tensor<1x4x4xbf16>
  %w = tosa.cast %d : (tensor<1x4x4xbf16>) -> tensor<1x4x4xf32>
  return %w : tensor<1x4x4xf32>
}

// -----

// TOSA 1.0 concatenates i16 only with an extension.
// CHECK: @tosa_concat_of_i16(
// CHECK: tosa.concat {{.*}} -> tensor<8xi32>
func.func @tosa_concat_of_i16(%x: tensor<4xi16>) -> tensor<8xi16> {
  %w = tosa.cast %x : (tensor<4xi16>) -> tensor<4xi32>
  %c = tosa.concat %w, %w {axis = 0 : i32} : (tensor<4xi32>, tensor<4xi32>) -> tensor<8xi32>
  %n = tosa.cast %c : (tensor<8xi32>) -> tensor<8xi16>
  return %n : tensor<8xi16>
}
