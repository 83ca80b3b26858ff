// RUN: castopt --pass='demote-floats{ops=all}' --split-input-file --explain %s 2>&1 >/dev/null | FileCheck %s
// Each reason for which an op or a weight stays wide.

// CHECK: kept torch.aten.add.Scalar {{.*}}: the constant -1e+09 would overflow f16
// CHECK: kept torch.aten.softmax.int {{.*}}: it is a norm or a softmax
// CHECK-NOT: kept torch.aten.mm
// CHECK: kept torch.aten.pow.Tensor_Scalar {{.*}}: it is a power
// CHECK: kept torch.aten.mul.Tensor {{.*}}: it reads the result of a power
// CHECK: kept torch.aten.tanh {{.*}}: its casts would convert more bytes
// CHECK: kept torch.aten.fft_fft {{.*}}: castopt does not know that it computes the same in f16
func.func @attention(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %one = torch.constant.int 1
  %none = torch.constant.none
  %mask = torch.constant.float -1.0e9
  %masked = torch.aten.add.Scalar %x, %mask, %one : !torch.vtensor<[4,4],f32>, !torch.float, !torch.int -> !torch.vtensor<[4,4],f32>
  %p = torch.aten.softmax.int %masked, %one, %none : !torch.vtensor<[4,4],f32>, !torch.int, !torch.none -> !torch.vtensor<[4,4],f32>
  %y = torch.aten.mm %p, %x : !torch.vtensor<[4,4],f32>, !torch.vtensor<[4,4],f32> -> !torch.vtensor<[4,4],f32>
  %power = torch.aten.pow.Tensor_Scalar %y, %one : !torch.vtensor<[4,4],f32>, !torch.int -> !torch.vtensor<[4,4],f32>
  %scaled = torch.aten.mul.Tensor %power, %x : !torch.vtensor<[4,4],f32>, !torch.vtensor<[4,4],f32> -> !torch.vtensor<[4,4],f32>
  %t = torch.aten.tanh %scaled : !torch.vtensor<[4,4],f32> -> !torch.vtensor<[4,4],f32>
  %z = torch.aten.fft_fft %t, %none, %one, %none : !torch.vtensor<[4,4],f32>, !torch.none, !torch.int, !torch.none -> !torch.vtensor<[4,4],f32>
  return %z : !torch.vtensor<[4,4],f32>
}

// -----

// A huge factor reaches the dot, and so does a tiny one. The divisor of a mean is large, but does no harm.
// CHECK: kept stablehlo.dot {{.*}}: the constant 1e+06 would overflow f16
// CHECK: kept stablehlo.dot {{.*}}: the constant 1e-09 would underflow f16
// CHECK: kept stablehlo.reduce {{.*}}: it is a sum
// CHECK-NOT: kept stablehlo.dot
// CHECK: added stablehlo.convert {{.*}} by demote-float-ops (loses bits)
func.func @factors(%x: tensor<4xf32>, %all: tensor<4x100000xf32>) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %huge = stablehlo.constant dense<1.0e6> : tensor<4xf32>
  %tiny = stablehlo.constant dense<1.0e-9> : tensor<4xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %large = stablehlo.multiply %x, %huge : tensor<4xf32>
  %a = stablehlo.dot %large, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  %small = stablehlo.multiply %x, %tiny : tensor<4xf32>
  %b = stablehlo.dot %small, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  %sum = stablehlo.reduce(%all init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x100000xf32>, tensor<f32>) -> tensor<4xf32>
  %mean = stablehlo.divide %sum, %huge : tensor<4xf32>
  %c = stablehlo.dot %mean, %mean : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return %a, %b, %c : tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

// CHECK: kept stablehlo.constant {{.*}}: most elements of a constant would underflow f16
// CHECK: kept stablehlo.constant {{.*}}: f16 does not hold the whole numbers of a constant
// CHECK: kept stablehlo.constant {{.*}}: 'stablehlo.custom_call' reads it, and castopt does not know that op
// CHECK: kept stablehlo.constant {{.*}}: it is marked castopt.wide
// CHECK: kept stablehlo.constant {{.*}}: castopt.keep protects it
// CHECK: kept stablehlo.dot {{.*}}: most elements of a constant would underflow f16
// CHECK: kept stablehlo.dot {{.*}}: 'stablehlo.dot' asks for its precision
func.func @weights(%x: tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>) {
  %faint = stablehlo.constant dense<[[1.0, 1.0e-9], [2.0e-9, 3.0e-9]]> : tensor<2x2xf32>
  %ids = stablehlo.constant dense<[[1.0, 2.0], [4097.0, 3.0]]> : tensor<2x2xf32>
  %setting = stablehlo.constant dense<[[0.1, 0.2], [0.3, 0.4]]> : tensor<2x2xf32>
  %marked = stablehlo.constant dense<[[0.1, 0.2], [0.3, 0.5]]> : tensor<2x2xf32>
  %kept = stablehlo.constant dense<[[0.1, 0.2], [0.3, 0.6]]> : tensor<2x2xf32>
  %a = stablehlo.dot %x, %faint : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %b = stablehlo.custom_call @f(%setting) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %c = stablehlo.add %marked, %x {castopt.wide} : tensor<2x2xf32>
  %d = stablehlo.add %kept, %c {castopt.keep} : tensor<2x2xf32>
  %e = stablehlo.dot %x, %x, precision = [HIGH, HIGH] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %a, %b, %d, %e, %ids : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>
}

// -----

// CHECK: kept stablehlo.dot {{.*}}: whole numbers reach it that f16 may not hold
// CHECK: kept stablehlo.dot {{.*}}: 'stablehlo.sine' depends on the value, and is periodic
// CHECK: kept stablehlo.dot {{.*}}: 'stablehlo.convert' depends on the value, and makes a whole number of it
// CHECK: kept stablehlo.dot {{.*}}: 'stablehlo.bitcast_convert' depends on the value, and reads its bits
// CHECK: kept stablehlo.logistic {{.*}}: 'stablehlo.log' depends on the value, and may be undefined once it is rounded
func.func @precise(%x: tensor<4xf32>, %ids: tensor<4xi32>) -> (tensor<f32>, tensor<f32>, tensor<i32>, tensor<i32>, tensor<4xf32>) {
  %positions = stablehlo.convert %ids : (tensor<4xi32>) -> tensor<4xf32>
  %a = stablehlo.dot %positions, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  %angle = stablehlo.dot %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  %b = stablehlo.sine %angle : tensor<f32>
  %place = stablehlo.dot %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  %c = stablehlo.convert %place : (tensor<f32>) -> tensor<i32>
  %hashed = stablehlo.dot %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  %d = stablehlo.bitcast_convert %hashed : (tensor<f32>) -> tensor<i32>
  %p = stablehlo.logistic %x : tensor<4xf32>
  %e = stablehlo.log %p : tensor<4xf32>
  return %a, %b, %c, %d, %e : tensor<f32>, tensor<f32>, tensor<i32>, tensor<i32>, tensor<4xf32>
}

// -----

// CHECK: kept arith.addf {{.*}}: it is a running total
func.func @total(%x: f32, %n: index) -> f32 {
  %total = scf.for %i = %n to %n step %n iter_args(%sum = %x) -> f32 {
    %next = arith.addf %sum, %x : f32
    scf.yield %next : f32
  }
  return %total : f32
}
