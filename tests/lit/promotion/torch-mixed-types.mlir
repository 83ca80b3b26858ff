// RUN: castopt --pass='promote-floats{ops=all}' --split-input-file %s | FileCheck %s

// torch converts a mask or a count to the type of the float beside it.
// CHECK-LABEL: @masked_mean
// CHECK: %[[WIDE:.*]] = torch.aten.to.dtype %x
// CHECK-NEXT: %masked = torch.aten.mul.Tensor %[[WIDE]], %mask {{.*}} -> !torch.vtensor<[4],f32>
// CHECK-NEXT: torch.aten.div.Tensor %masked, %count {{.*}} -> !torch.vtensor<[4],f32>
func.func @masked_mean(%x: !torch.vtensor<[4],f16>, %mask: !torch.vtensor<[4],i1>, %count: !torch.vtensor<[4],si64>) -> !torch.vtensor<[4],f16> {
  %masked = torch.aten.mul.Tensor %x, %mask : !torch.vtensor<[4],f16>, !torch.vtensor<[4],i1> -> !torch.vtensor<[4],f16>
  %y = torch.aten.div.Tensor %masked, %count : !torch.vtensor<[4],f16>, !torch.vtensor<[4],si64> -> !torch.vtensor<[4],f16>
  return %y : !torch.vtensor<[4],f16>
}

// -----

// A tensor of rank 0 does not decide the type of the result.
// CHECK-LABEL: @scalar_tensor
// CHECK: torch.aten.mul.Tensor {{.*}} : !torch.vtensor<[4],f32>, !torch.vtensor<[],f64> -> !torch.vtensor<[4],f32>
func.func @scalar_tensor(%x: !torch.vtensor<[4],f16>, %k: !torch.vtensor<[],f64>) -> !torch.vtensor<[4],f16> {
  %y = torch.aten.mul.Tensor %x, %k : !torch.vtensor<[4],f16>, !torch.vtensor<[],f64> -> !torch.vtensor<[4],f16>
  return %y : !torch.vtensor<[4],f16>
}

// -----

// With half_to_float, torch takes only f16.
// CHECK-LABEL: @half_to_float
// CHECK: torch.aten._softmax {{.*}} : !torch.vtensor<[4],f16>,
func.func @half_to_float(%x: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32> {
  %zero = torch.constant.int 0
  %half = torch.constant.int 5
  %true = torch.constant.bool true
  %h = torch.prims.convert_element_type %x, %half : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f16>
  %y = torch.aten._softmax %h, %zero, %true : !torch.vtensor<[4],f16>, !torch.int, !torch.bool -> !torch.vtensor<[4],f32>
  return %y : !torch.vtensor<[4],f32>
}

// -----

// The shape that is bound to a rounded value does not keep the rounding.
// CHECK-LABEL: @bound_shapes
// CHECK-NOT: f16
func.func @bound_shapes(%x: !torch.vtensor<[?],f32>, %n: !torch.int) -> !torch.vtensor<[?],f32> {
  %half = torch.constant.int 5
  %float = torch.constant.int 6
  %h = torch.prims.convert_element_type %x, %half : !torch.vtensor<[?],f32>, !torch.int -> !torch.vtensor<[?],f16>
  torch.bind_symbolic_shape %h, [%n], affine_map<()[s0] -> (s0)> : !torch.vtensor<[?],f16>
  %e = torch.aten.exp %h : !torch.vtensor<[?],f16> -> !torch.vtensor<[?],f16>
  torch.bind_symbolic_shape %e, [%n], affine_map<()[s0] -> (s0)> : !torch.vtensor<[?],f16>
  %y = torch.prims.convert_element_type %e, %float : !torch.vtensor<[?],f16>, !torch.int -> !torch.vtensor<[?],f32>
  return %y : !torch.vtensor<[?],f32>
}
