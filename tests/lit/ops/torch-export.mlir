// RUN: castopt --pass=remove-redundant-casts --split-input-file %s | FileCheck %s

// Neither a bound shape nor an assertion reads elements, and the asserted dtype follows its value.
// CHECK-LABEL: @annotations
// CHECK: %[[FLOAT:.*]] = torch.constant.int 6
// CHECK-NOT: f16
// CHECK: %t = torch.aten.t %x
// CHECK-NEXT: torch.bind_symbolic_shape %t, {{.*}} : !torch.vtensor<[4,?],f32>
// CHECK-NEXT: torch.aten._assert_tensor_metadata %t, %none, %none, %[[FLOAT]], %none, %none : !torch.vtensor<[4,?],f32>
// CHECK-NEXT: return %t
func.func @annotations(%x: !torch.vtensor<[?,4],f32>) -> !torch.vtensor<[4,?],f32> {
  %n = torch.symbolic_int "n" {min_val = 0, max_val = 1024} : !torch.int
  %none = torch.constant.none
  %half = torch.constant.int 5
  %float = torch.constant.int 6
  %h = torch.prims.convert_element_type %x, %half : !torch.vtensor<[?,4],f32>, !torch.int -> !torch.vtensor<[?,4],f16>
  torch.bind_symbolic_shape %h, [%n], affine_map<()[s0] -> (s0, 4)> : !torch.vtensor<[?,4],f16>
  %t = torch.aten.t %h : !torch.vtensor<[?,4],f16> -> !torch.vtensor<[4,?],f16>
  torch.bind_symbolic_shape %t, [%n], affine_map<()[s0] -> (4, s0)> : !torch.vtensor<[4,?],f16>
  torch.aten._assert_tensor_metadata %t, %none, %none, %half, %none, %none : !torch.vtensor<[4,?],f16>, !torch.none, !torch.none, !torch.int, !torch.none, !torch.none
  %y = torch.prims.convert_element_type %t, %float : !torch.vtensor<[4,?],f16>, !torch.int -> !torch.vtensor<[4,?],f32>
  return %y : !torch.vtensor<[4,?],f32>
}

// -----

// A cast may change the strides, so an assertion about them stays on its value.
// CHECK-LABEL: @asserted_strides
// CHECK: torch.aten._assert_tensor_metadata %h, %none, %strides, %half
func.func @asserted_strides(%x: !torch.vtensor<[4],f32>, %strides: !torch.list<int>) {
  %none = torch.constant.none
  %half = torch.constant.int 5
  %h = torch.prims.convert_element_type %x, %half : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f16>
  torch.aten._assert_tensor_metadata %h, %none, %strides, %half, %none, %none : !torch.vtensor<[4],f16>, !torch.none, !torch.list<int>, !torch.int, !torch.none, !torch.none
  return
}

// -----

// CHECK-LABEL: @type_as
// CHECK-NEXT: return %x
func.func @type_as(%x: !torch.vtensor<[4],f16>, %like: !torch.vtensor<[2],f32>) -> !torch.vtensor<[4],f16> {
  %wide = torch.aten.type_as %x, %like : !torch.vtensor<[4],f16>, !torch.vtensor<[2],f32> -> !torch.vtensor<[4],f32>
  %y = torch.aten.type_as %wide, %x : !torch.vtensor<[4],f32>, !torch.vtensor<[4],f16> -> !torch.vtensor<[4],f16>
  return %y : !torch.vtensor<[4],f16>
}

// -----

// The maximum converts the integers to f32, and would convert them to f16 beside a narrow operand.
// CHECK-LABEL: @mixed_maximum
// CHECK: torch.aten.maximum %wide, %n
func.func @mixed_maximum(%x: !torch.vtensor<[4],f16>, %n: !torch.vtensor<[4],si32>) -> !torch.vtensor<[4],f16> {
  %half = torch.constant.int 5
  %float = torch.constant.int 6
  %wide = torch.prims.convert_element_type %x, %float : !torch.vtensor<[4],f16>, !torch.int -> !torch.vtensor<[4],f32>
  %most = torch.aten.maximum %wide, %n : !torch.vtensor<[4],f32>, !torch.vtensor<[4],si32> -> !torch.vtensor<[4],f32>
  %y = torch.prims.convert_element_type %most, %half : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f16>
  return %y : !torch.vtensor<[4],f16>
}
