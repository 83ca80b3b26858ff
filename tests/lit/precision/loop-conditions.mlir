// RUN: castopt --pass=remove-redundant-casts --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// A condition reads what a callee stores, or a buffer that the loop carries. Or the loop is an unknown op.

// CHECK: :9:3: remark: kept arith.extf f16 to f32: the condition of 'scf.while' depends
func.func private @step(%m: memref<f32>) {
  %a = memref.load %m[] : memref<f32>
  %n = math.sqrt %a : f32
  %t = arith.truncf %n : f32 to f16
  %e = arith.extf %t : f16 to f32
  memref.store %e, %m[] : memref<f32>
  return
}
func.func @f(%m: memref<f32>, %lim: f32) {
  scf.while : () -> () {
    %a = memref.load %m[] : memref<f32>
    %z = arith.cmpf one, %a, %lim : f32
    scf.condition(%z)
  } do {
    func.call @step(%m) : (memref<f32>) -> ()
    scf.yield
  }
  return
}

// -----

// CHECK: kept arith.extf f16 to f32: the condition of 'scf.while' depends
func.func @f(%m: memref<f32>, %lim: f32) {
  %r = scf.while (%p = %m) : (memref<f32>) -> memref<f32> {
    %a = memref.load %p[] : memref<f32>
    %z = arith.cmpf one, %a, %lim : f32
    scf.condition(%z) %p : memref<f32>
  } do {
  ^bb0(%q: memref<f32>):
    %a = memref.load %q[] : memref<f32>
    %n = math.sqrt %a : f32
    %t = arith.truncf %n : f32 to f16
    %e = arith.extf %t : f16 to f32
    memref.store %e, %q[] : memref<f32>
    scf.yield %q : memref<f32>
  }
  return
}

// -----

// CHECK: f32>: the condition of 'torch.prim.Loop' depends
func.func @f(%x: !torch.vtensor<[],f32>, %n: !torch.int, %go: !torch.bool) -> !torch.vtensor<[],f32> {
  %i5 = torch.constant.int 5
  %i6 = torch.constant.int 6
  %one = torch.constant.float 1.0
  %r = torch.prim.Loop %n, %go, init(%x) {
  ^bb0(%i: !torch.int, %a: !torch.vtensor<[],f32>):
    %s = torch.aten.sqrt %a : !torch.vtensor<[],f32> -> !torch.vtensor<[],f32>
    %t = torch.prims.convert_element_type %s, %i5 : !torch.vtensor<[],f32>, !torch.int -> !torch.vtensor<[],f16>
    %e = torch.prims.convert_element_type %t, %i6 : !torch.vtensor<[],f16>, !torch.int -> !torch.vtensor<[],f32>
    %c = torch.aten.ne.Scalar %e, %one : !torch.vtensor<[],f32>, !torch.float -> !torch.vtensor<[],i1>
    %b = torch.aten.Bool.Tensor %c : !torch.vtensor<[],i1> -> !torch.bool
    torch.prim.Loop.condition %b, iter(%e : !torch.vtensor<[],f32>)
  } : (!torch.int, !torch.bool, !torch.vtensor<[],f32>) -> !torch.vtensor<[],f32>
  return %r : !torch.vtensor<[],f32>
}

// -----

// CHECK: to tensor<1xf32>: the condition of 'tosa.while_loop' depends
func.func @f(%x: tensor<1xf32>, %one: tensor<1xf32>) -> tensor<1xf32> {
  %r = tosa.while_loop (%a = %x) : (tensor<1xf32>) -> tensor<1xf32> {
    %go = tosa.greater %a, %one : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xi1>
    tosa.yield %go : tensor<1xi1>
  } do {
  ^bb0(%b: tensor<1xf32>):
    %s = tosa.tanh %b : (tensor<1xf32>) -> tensor<1xf32>
    %t = tosa.cast %s : (tensor<1xf32>) -> tensor<1xf16>
    %e = tosa.cast %t : (tensor<1xf16>) -> tensor<1xf32>
    tosa.yield %e : tensor<1xf32>
  }
  return %r : tensor<1xf32>
}
