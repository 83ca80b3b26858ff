// RUN: castopt --pass=remove-redundant-casts --split-input-file %s | FileCheck %s
// A subtraction is near, but sees no second version of the value: a step of a loop, a destination, and a sum.

// CHECK-NOT: f16

// -----

func.func @main(%x: tensor<4xf32>, %n: tensor<i32>) -> tensor<4xf32> {
  %z = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %t0 = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xf16>
  %r:2 = stablehlo.while(%i = %z, %a = %t0) : tensor<i32>, tensor<4xf16>
  cond {
    %c = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %e = stablehlo.convert %a : (tensor<4xf16>) -> tensor<4xf32>
    %h = stablehlo.tanh %e : tensor<4xf32>
    %s = stablehlo.subtract %e, %h : tensor<4xf32>
    %t = stablehlo.convert %s : (tensor<4xf32>) -> tensor<4xf16>
    %j = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %j, %t : tensor<i32>, tensor<4xf16>
  }
  %o = stablehlo.convert %r#1 : (tensor<4xf16>) -> tensor<4xf32>
  return %o : tensor<4xf32>
}

// -----

func.func @f(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %o = tensor.empty() : tensor<4xf32>
  %a = linalg.exp ins(%x : tensor<4xf32>) outs(%o : tensor<4xf32>) -> tensor<4xf32>
  %t = arith.truncf %a : tensor<4xf32> to tensor<4xf16>
  %e = arith.extf %t : tensor<4xf16> to tensor<4xf32>
  %b = linalg.exp ins(%y : tensor<4xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  %d = linalg.sub ins(%e, %b : tensor<4xf32>, tensor<4xf32>) outs(%o : tensor<4xf32>) -> tensor<4xf32>
  return %d : tensor<4xf32>
}

// -----

func.func @main(%x: memref<4xf32>, %s: memref<f32>) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %b = memref.alloc() : memref<4xf32>
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%x : memref<4xf32>) outs(%b : memref<4xf32>) {
  ^bb0(%a: f32, %o: f32):
    %t = arith.truncf %a : f32 to f16
    %e = arith.extf %t : f16 to f32
    linalg.yield %e : f32
  }
  linalg.reduce ins(%b : memref<4xf32>) outs(%s : memref<f32>) dimensions = [0] (%p: f32, %q: f32) {
    %r = arith.addf %p, %q : f32
    linalg.yield %r : f32
  }
  %u = memref.load %s[] : memref<f32>
  %a = memref.load %x[%c0] : memref<4xf32>
  %d = arith.divf %a, %u : f32
  return %d : f32
}
