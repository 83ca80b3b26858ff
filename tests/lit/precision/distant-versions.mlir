// RUN: castopt --disable-rule=narrow-comparison --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s
// Another version of the value comes from a maximum, an unknown op, another read, or the iteration before.

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func @main(%x: tensor<4xf32>) -> tensor<4xi1> {
  %i = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %m = stablehlo.reduce(%x init: %i) applies stablehlo.maximum across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  %mt = stablehlo.convert %m : (tensor<f32>) -> tensor<f16>
  %me = stablehlo.convert %mt : (tensor<f16>) -> tensor<f32>
  %t = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xf16>
  %e = stablehlo.convert %t : (tensor<4xf16>) -> tensor<4xf32>
  %b = stablehlo.broadcast_in_dim %me, dims = [] : (tensor<f32>) -> tensor<4xf32>
  %c = stablehlo.compare EQ, %e, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %c : tensor<4xi1>
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = stablehlo.optimization_barrier %x : tensor<4xf32>
  %t = stablehlo.convert %y : (tensor<4xf32>) -> tensor<4xf16>
  %e = stablehlo.convert %t : (tensor<4xf16>) -> tensor<4xf32>
  %c = stablehlo.subtract %x, %e : tensor<4xf32>
  return %c : tensor<4xf32>
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
tt.func @k(%p: tensor<4x!tt.ptr<f32>>, %q: tensor<4x!tt.ptr<f32>>) {
  %a = tt.load %p : tensor<4x!tt.ptr<f32>>
  %b = tt.load %p : tensor<4x!tt.ptr<f32>>
  %t = arith.truncf %a : tensor<4xf32> to tensor<4xf16>
  %e = arith.extf %t : tensor<4xf16> to tensor<4xf32>
  %d = arith.subf %b, %e : tensor<4xf32>
  tt.store %q, %d : tensor<4x!tt.ptr<f32>>
  tt.return
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func @f(%m: memref<4xf32>, %k: vector<4xi1>, %z: vector<4xf32>) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %a = vector.maskedload %m[%c0], %k, %z : memref<4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %b = vector.load %m[%c0] : memref<4xf32>, vector<4xf32>
  %t = arith.truncf %a : vector<4xf32> to vector<4xf16>
  %e = arith.extf %t : vector<4xf16> to vector<4xf32>
  %d = arith.subf %b, %e : vector<4xf32>
  return %d : vector<4xf32>
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func @f(%m: memref<4xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %x = bufferization.to_tensor %m restrict : memref<4xf32> to tensor<4xf32>
  %a = tensor.extract %x[%c0] : tensor<4xf32>
  %b = memref.load %m[%c0] : memref<4xf32>
  %t = arith.truncf %a : f32 to f16
  %e = arith.extf %t : f16 to f32
  %d = arith.subf %b, %e : f32
  return %d : f32
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func @f(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %o = tensor.empty() : tensor<4xf32>
  %s = linalg.elementwise kind=#linalg.elementwise_kind<add> ins(%a, %b : tensor<4xf32>, tensor<4xf32>) outs(%o : tensor<4xf32>) -> tensor<4xf32>
  %t = arith.truncf %s : tensor<4xf32> to tensor<4xf16>
  %e = arith.extf %t : tensor<4xf16> to tensor<4xf32>
  %d = arith.subf %e, %a : tensor<4xf32>
  return %d : tensor<4xf32>
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
memref.global "private" @g : memref<f32> = dense<0.0>
func.func @f(%m: memref<4xf32>, %o: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %h = memref.alloca() : memref<f32>
  scf.for %i = %c0 to %c4 step %c1 {
    %g = memref.get_global @g : memref<f32>
    %old = memref.load %g[] : memref<f32>
    %oh = memref.load %h[] : memref<f32>
    %d = arith.subf %old, %oh : f32
    memref.store %d, %o[%i] : memref<4xf32>
    %x = memref.load %m[%i] : memref<4xf32>
    memref.store %x, %g[] : memref<f32>
    %t = arith.truncf %x : f32 to f16
    %e = arith.extf %t : f16 to f32
    memref.store %e, %h[] : memref<f32>
  }
  return
}

// -----

// CHECK: kept arith.extf f16 to f32: the condition of 'scf.while' depends
func.func @f(%x: f32, %k: f32) -> f32 {
  %go = memref.alloca() : memref<i1>
  %true = arith.constant true
  %false = arith.constant false
  %lim = arith.constant 1.0 : f32
  memref.store %true, %go[] : memref<i1>
  %r = scf.while (%a = %x) : (f32) -> f32 {
    %c = memref.load %go[] : memref<i1>
    scf.condition(%c) %a : f32
  } do {
  ^bb0(%b: f32):
    %n = arith.mulf %b, %k : f32
    %t = arith.truncf %n : f32 to f16
    %e = arith.extf %t : f16 to f32
    %z = arith.cmpf oeq, %e, %lim : f32
    scf.if %z {
      memref.store %false, %go[] : memref<i1>
    }
    scf.yield %e : f32
  }
  return %r : f32
}

// -----

// CHECK: kept arith.extf f16 to f32: the condition of 'scf.while' depends
func.func @f(%x: f32, %k: f32, %p: i1) -> (f32, f32) {
  %lim = arith.constant 1.0 : f32
  %t0 = arith.truncf %k : f32 to f16
  %e0 = arith.extf %t0 : f16 to f32
  %r = scf.while (%a = %x) : (f32) -> f32 {
    %z = arith.cmpf one, %a, %lim : f32
    scf.condition(%z) %a : f32
  } do {
  ^bb0(%b: f32):
    %t = scf.if %p -> f16 {
      %n = math.sqrt %b : f32
      %u = arith.truncf %n : f32 to f16
      scf.yield %u : f16
    } else {
      %n = math.cbrt %b : f32
      %u = arith.truncf %n : f32 to f16
      scf.yield %u : f16
    }
    %e = arith.extf %t : f16 to f32
    scf.yield %e : f32
  }
  return %r, %e0 : f32, f32
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func @main(%x: tensor<4xf32>, %s: tensor<4xf32>) -> tensor<4xf32> {
  %a = stablehlo.multiply %x, %s : tensor<4xf32>
  %b = stablehlo.multiply %x, %s : tensor<4xf32>
  %t = stablehlo.convert %b : (tensor<4xf32>) -> tensor<4xf16>
  %e = stablehlo.convert %t : (tensor<4xf16>) -> tensor<4xf32>
  %c = stablehlo.subtract %a, %e : tensor<4xf32>
  return %c : tensor<4xf32>
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func private @round(%x: tensor<4xf32>) -> tensor<4xf32> {
  %t = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xf16>
  %e = stablehlo.convert %t : (tensor<4xf16>) -> tensor<4xf32>
  return %e : tensor<4xf32>
}
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %e = stablehlo.composite "my.round" %x {decomposition = @round} : (tensor<4xf32>) -> tensor<4xf32>
  %c = stablehlo.subtract %x, %e : tensor<4xf32>
  return %c : tensor<4xf32>
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func @f(%x: memref<4xf32>, %o: memref<4xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %lo = arith.constant 0xFC00 : f16
  %m = scf.parallel (%i) = (%c0) to (%c4) step (%c1) init (%lo) -> f16 {
    %a = memref.load %x[%i] : memref<4xf32>
    %t = arith.truncf %a : f32 to f16
    scf.reduce(%t : f16) {
    ^bb0(%p: f16, %q: f16):
      %r = arith.maximumf %p, %q : f16
      scf.reduce.return %r : f16
    }
  }
  %me = arith.extf %m : f16 to f32
  scf.for %i = %c0 to %c4 step %c1 {
    %a = memref.load %x[%i] : memref<4xf32>
    %t = arith.truncf %a : f32 to f16
    %e = arith.extf %t : f16 to f32
    %d = arith.subf %e, %me : f32
    memref.store %d, %o[%i] : memref<4xf32>
  }
  return
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
"builtin.module"() ({
  "func.func"() <{function_type = (!torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32>, sym_name = "main"}> ({
  ^bb0(%arg0: !torch.vtensor<[4],f32>):
    %0 = "torch.constant.int"() <{value = 5 : i64}> : () -> !torch.int
    %1 = "torch.constant.int"() <{value = 6 : i64}> : () -> !torch.int
    %2 = "torch.constant.int"() <{value = -1 : i64}> : () -> !torch.int
    %3 = "torch.prims.convert_element_type"(%arg0, %0) : (!torch.vtensor<[4],f32>, !torch.int) -> !torch.vtensor<[4],f16>
    %4 = "torch.prims.convert_element_type"(%3, %1) : (!torch.vtensor<[4],f16>, !torch.int) -> !torch.vtensor<[4],f32>
    %5 = "torch.aten.add.Tensor"(%arg0, %4, %2) : (!torch.vtensor<[4],f32>, !torch.vtensor<[4],f32>, !torch.int) -> !torch.vtensor<[4],f32>
    "func.return"(%5) : (!torch.vtensor<[4],f32>) -> ()
  }) : () -> ()
}) : () -> ()

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
llvm.mlir.global internal @g(1.0 : f32) : f32
llvm.func @f() -> f32 {
  %p = llvm.mlir.addressof @g : !llvm.ptr
  %q = llvm.mlir.addressof @g : !llvm.ptr
  %a = llvm.load %p : !llvm.ptr -> f32
  %b = llvm.load %q : !llvm.ptr -> f32
  %t = llvm.fptrunc %a : f32 to f16
  %e = llvm.fpext %t : f16 to f32
  %d = llvm.fsub %b, %e : f32
  llvm.return %d : f32
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
llvm.func @f(%s: !llvm.struct<(f32, f32)>) -> f32 {
  %a = llvm.extractvalue %s[0] : !llvm.struct<(f32, f32)>
  %b = llvm.extractvalue %s[0] : !llvm.struct<(f32, f32)>
  %t = llvm.fptrunc %a : f32 to f16
  %e = llvm.fpext %t : f16 to f32
  %d = llvm.fsub %b, %e : f32
  llvm.return %d : f32
}

// -----

// CHECK: kept {{.*}}f16{{>?}} to {{[^:]*}}f32{{>?}}: {{.*}}relies on the rounding
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %u = stablehlo.tuple %x : tuple<tensor<4xf32>>
  %a = stablehlo.get_tuple_element %u[0] : (tuple<tensor<4xf32>>) -> tensor<4xf32>
  %b = stablehlo.get_tuple_element %u[0] : (tuple<tensor<4xf32>>) -> tensor<4xf32>
  %t = stablehlo.convert %b : (tensor<4xf32>) -> tensor<4xf16>
  %e = stablehlo.convert %t : (tensor<4xf16>) -> tensor<4xf32>
  %c = stablehlo.subtract %a, %e : tensor<4xf32>
  return %c : tensor<4xf32>
}
