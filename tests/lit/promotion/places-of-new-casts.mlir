// RUN: castopt --pass='promote-floats{ops=all}' --split-input-file %s | FileCheck %s
// A new cast comes after what it needs, and before all that need it.

// -----

// CHECK: %[[B:.*]] = arith.extf %b
// CHECK: %m = arith.maximumf %s, %[[B]] : f32
// CHECK-NEXT: arith.truncf %m
func.func @f(%a: f16, %b: f16) -> (f32, f16) {
  %s = arith.addf %a, %a : f16
  %m = arith.maximumf %s, %b : f16
  %w = arith.extf %m : f16 to f32
  return %w, %m : f32, f16
}

// -----

// CHECK: %[[F32:.*]] = torch.constant.int 6
// CHECK: torch.aten.to.dtype %b, %[[F32]]
func.func @f(%a: !torch.vtensor<[4],f16>, %b: !torch.vtensor<[4],f16>) -> !torch.vtensor<[4],f16> {
  %e = torch.aten.exp %a : !torch.vtensor<[4],f16> -> !torch.vtensor<[4],f16>
  %m = torch.aten.maximum %e, %b : !torch.vtensor<[4],f16>, !torch.vtensor<[4],f16> -> !torch.vtensor<[4],f16>
  %n = torch.aten.minimum %m, %b : !torch.vtensor<[4],f16>, !torch.vtensor<[4],f16> -> !torch.vtensor<[4],f16>
  %r = torch.aten.exp %n : !torch.vtensor<[4],f16> -> !torch.vtensor<[4],f16>
  return %r : !torch.vtensor<[4],f16>
}

// -----

// CHECK: arith.extf %t :
// CHECK-NEXT: scf.forall.in_parallel
func.func @f(%a: tensor<4xf16>, %b: tensor<4xf16>) -> tensor<4xf16> {
  %e = math.exp %a : tensor<4xf16>
  %r = scf.forall (%i) in (2) shared_outs(%o = %e) -> tensor<4xf16> {
    %t = tensor.extract_slice %b[%i] [2] [1] : tensor<4xf16> to tensor<2xf16>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %o[%i] [2] [1] : tensor<2xf16> into tensor<4xf16>
    }
  }
  %x = math.exp %r : tensor<4xf16>
  return %x : tensor<4xf16>
}
