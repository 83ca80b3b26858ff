// RUN: castopt --pass=remove-redundant-casts --split-input-file %s | FileCheck %s
// RUN: castopt --pass=remove-redundant-casts --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY

// CHECK-LABEL: @copies
// CHECK-NEXT: return %x
func.func @copies(%x: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32> {
  %half = torch.constant.int 5
  %float = torch.constant.int 6
  %no = torch.constant.bool false
  %none = torch.constant.none
  %a = torch.aten._to_copy %x, %half, %none, %none, %none, %no, %none : !torch.vtensor<[4],f32>, !torch.int, !torch.none, !torch.none, !torch.none, !torch.bool, !torch.none -> !torch.vtensor<[4],f16>
  %b = torch.aten.to.dtype_layout %a, %float, %none, %none, %none, %no, %no, %none : !torch.vtensor<[4],f16>, !torch.int, !torch.none, !torch.none, !torch.none, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[4],f32>
  return %b : !torch.vtensor<[4],f32>
}

// -----

// A copy to a device does more than convert, and each copy of a tensor that may change is its own.
// CHECK-LABEL: @copies_that_are_no_casts
// CHECK-COUNT-3: torch.aten._to_copy
func.func @copies_that_are_no_casts(%x: !torch.vtensor<[4],f32>, %y: !torch.tensor) -> (!torch.vtensor<[4],f32>, !torch.tensor, !torch.tensor) {
  %float = torch.constant.int 6
  %no = torch.constant.bool false
  %none = torch.constant.none
  %card = torch.constant.device "cuda:1"
  %a = torch.aten._to_copy %x, %float, %none, %card, %none, %no, %none : !torch.vtensor<[4],f32>, !torch.int, !torch.none, !torch.Device, !torch.none, !torch.bool, !torch.none -> !torch.vtensor<[4],f32>
  %b = torch.aten._to_copy %y, %float, %none, %none, %none, %no, %none : !torch.tensor, !torch.int, !torch.none, !torch.none, !torch.none, !torch.bool, !torch.none -> !torch.tensor
  %c = torch.aten._to_copy %y, %float, %none, %none, %none, %no, %none : !torch.tensor, !torch.int, !torch.none, !torch.none, !torch.none, !torch.bool, !torch.none -> !torch.tensor
  return %a, %b, %c : !torch.vtensor<[4],f32>, !torch.tensor, !torch.tensor
}

// -----

// CHECK-LABEL: @tensor_that_changes
// CHECK-COUNT-2: torch.prims.convert_element_type
func.func @tensor_that_changes(%y: !torch.tensor) -> (!torch.tensor, !torch.tensor) {
  %float = torch.constant.int 6
  %before = torch.prims.convert_element_type %y, %float : !torch.tensor, !torch.int -> !torch.tensor
  %same = torch.aten.relu_ %y : !torch.tensor -> !torch.tensor
  %after = torch.prims.convert_element_type %y, %float : !torch.tensor, !torch.int -> !torch.tensor
  return %before, %after : !torch.tensor, !torch.tensor
}

// -----

// CHECK-LABEL: @imported_from_onnx
// CHECK-NEXT: %v = torch.operator "onnx.Transpose"(%x) {{.*}} -> !torch.vtensor<[3,2],f16>
// CHECK-NEXT: %b = "torch.operator"(%v) <{name = "onnx.Cast"}> {torch.onnx.to = 11 : si64} : (!torch.vtensor<[3,2],f16>) -> !torch.vtensor<[3,2],f64>
// CHECK-NEXT: %c = torch.operator "onnx.Erf"(%b)
func.func @imported_from_onnx(%x: !torch.vtensor<[2,3],f16>) -> !torch.vtensor<[3,2],f64> {
  %a = torch.operator "onnx.Cast"(%x) {torch.onnx.to = 1 : si64} : (!torch.vtensor<[2,3],f16>) -> !torch.vtensor<[2,3],f32>
  %v = torch.operator "onnx.Transpose"(%a) {torch.onnx.perm = [1 : si64, 0 : si64]} : (!torch.vtensor<[2,3],f32>) -> !torch.vtensor<[3,2],f32>
  %b = "torch.operator"(%v) <{name = "onnx.Cast"}> {torch.onnx.to = 11 : si64} : (!torch.vtensor<[3,2],f32>) -> !torch.vtensor<[3,2],f64>
  %c = torch.operator "onnx.Erf"(%b) : (!torch.vtensor<[3,2],f64>) -> !torch.vtensor<[3,2],f64>
  return %c : !torch.vtensor<[3,2],f64>
}

// -----

// CHECK-LABEL: @views
// CHECK-NOT: f16
// CHECK: return
func.func @views(%x: !torch.vtensor<[4],f32>, %mask: !torch.vtensor<[4],i1>, %at: !torch.vtensor<[2],si64>) -> !torch.vtensor<[2,8],f32> {
  %axis = torch.constant.int 0
  %half = torch.constant.int 5
  %float = torch.constant.int 6
  %a = torch.prims.convert_element_type %x, %half : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f16>
  %cut = torch.aten.detach %a : !torch.vtensor<[4],f16> -> !torch.vtensor<[4],f16>
  %chosen = torch.aten.where.self %mask, %a, %cut : !torch.vtensor<[4],i1>, !torch.vtensor<[4],f16>, !torch.vtensor<[4],f16> -> !torch.vtensor<[4],f16>
  %parts = torch.prim.ListConstruct %a, %chosen : (!torch.vtensor<[4],f16>, !torch.vtensor<[4],f16>) -> !torch.list<vtensor>
  %joined = torch.aten.cat %parts, %axis : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[8],f16>
  %rows = torch.prim.ListConstruct %joined : (!torch.vtensor<[8],f16>) -> !torch.list<vtensor>
  %table = torch.aten.stack %rows, %axis : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[1,8],f16>
  %picked = torch.aten.index_select %table, %axis, %at : !torch.vtensor<[1,8],f16>, !torch.int, !torch.vtensor<[2],si64> -> !torch.vtensor<[2,8],f16>
  %b = torch.prims.convert_element_type %picked, %float : !torch.vtensor<[2,8],f16>, !torch.int -> !torch.vtensor<[2,8],f32>
  return %b : !torch.vtensor<[2,8],f32>
}

// -----

// A concatenation that is also needed narrow is copied with its list.
// CHECK-LABEL: @shared_concatenation
// CHECK: %[[LIST:.*]] = torch.prim.ListConstruct %x, %x : (!torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>)
// CHECK: %[[WIDE:.*]] = torch.aten.cat %[[LIST]], {{.*}} -> !torch.vtensor<[8],f32>
// CHECK: return %[[WIDE]], %joined
func.func @shared_concatenation(%x: !torch.vtensor<[4],f32>) -> (!torch.vtensor<[8],f32>, !torch.vtensor<[8],f16>) {
  %axis = torch.constant.int 0
  %half = torch.constant.int 5
  %float = torch.constant.int 6
  %a = torch.prims.convert_element_type %x, %half : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f16>
  %parts = torch.prim.ListConstruct %a, %a : (!torch.vtensor<[4],f16>, !torch.vtensor<[4],f16>) -> !torch.list<vtensor>
  %joined = torch.aten.cat %parts, %axis : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[8],f16>
  %b = torch.prims.convert_element_type %joined, %float : !torch.vtensor<[8],f16>, !torch.int -> !torch.vtensor<[8],f32>
  return %b, %joined : !torch.vtensor<[8],f32>, !torch.vtensor<[8],f16>
}

// -----

// CHECK-LABEL: @list_that_grows
// CHECK: torch.aten.cat {{.*}} -> !torch.vtensor<[8],f16>
// WHY: is computed as f16 by 'torch.aten.cat'
func.func @list_that_grows(%x: !torch.vtensor<[4],f32>, %more: !torch.vtensor) -> !torch.vtensor<[8],f32> {
  %axis = torch.constant.int 0
  %half = torch.constant.int 5
  %float = torch.constant.int 6
  %a = torch.prims.convert_element_type %x, %half : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f16>
  %parts = torch.prim.ListConstruct %a : (!torch.vtensor<[4],f16>) -> !torch.list<vtensor>
  %grown = torch.aten.append.t %parts, %more : !torch.list<vtensor>, !torch.vtensor -> !torch.list<vtensor>
  %joined = torch.aten.cat %parts, %axis : !torch.list<vtensor>, !torch.int -> !torch.vtensor<[8],f16>
  %b = torch.prims.convert_element_type %joined, %float : !torch.vtensor<[8],f16>, !torch.int -> !torch.vtensor<[8],f32>
  return %b : !torch.vtensor<[8],f32>
}

// -----

// CHECK-LABEL: @list_that_states_its_elements
// CHECK: torch.aten.cat {{.*}} -> !torch.vtensor<[4],f16>
func.func @list_that_states_its_elements(%x: !torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32> {
  %axis = torch.constant.int 0
  %half = torch.constant.int 5
  %float = torch.constant.int 6
  %a = torch.prims.convert_element_type %x, %half : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f16>
  %parts = torch.prim.ListConstruct %a : (!torch.vtensor<[4],f16>) -> !torch.list<vtensor<[4],f16>>
  %joined = torch.aten.cat %parts, %axis : !torch.list<vtensor<[4],f16>>, !torch.int -> !torch.vtensor<[4],f16>
  %b = torch.prims.convert_element_type %joined, %float : !torch.vtensor<[4],f16>, !torch.int -> !torch.vtensor<[4],f32>
  return %b : !torch.vtensor<[4],f32>
}
