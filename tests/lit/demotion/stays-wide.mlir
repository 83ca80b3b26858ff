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

// -----

// CHECK: kept stablehlo.dot {{.*}}: the condition of 'stablehlo.while' depends on it
// CHECK-NOT: kept stablehlo.dot
func.func @until_converged(%x: tensor<4xf32>, %tolerance: tensor<f32>) -> tensor<f32> {
  %start = stablehlo.dot %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  %end = stablehlo.while(%error = %start) : tensor<f32> cond {
    %is_close = stablehlo.compare LT, %error, %tolerance : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %goes_on = stablehlo.not %is_close : tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %step = stablehlo.broadcast_in_dim %error, dims = [] : (tensor<f32>) -> tensor<4xf32>
    %next = stablehlo.dot %step, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
    stablehlo.return %next : tensor<f32>
  }
  %after = stablehlo.dot %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  return %end : tensor<f32>
}

// -----

// CHECK: kept stablehlo.multiply {{.*}}: its casts would convert more bytes
// CHECK: kept stablehlo.dot {{.*}}: constants scale it by 1e+06, so it may overflow f16
// CHECK: kept stablehlo.dot {{.*}}: constants scale it by 1e-06, so it may underflow f16
// CHECK: kept stablehlo.add {{.*}}: a term of about 1e+03 would leave the other few bits in f16
func.func @scaled(%x: tensor<4xf32>) -> (tensor<f32>, tensor<f32>, tensor<4xf32>) {
  %thousand = stablehlo.constant dense<1.0e3> : tensor<4xf32>
  %large = stablehlo.multiply %x, %thousand : tensor<4xf32>
  %huge = stablehlo.multiply %large, %thousand : tensor<4xf32>
  %a = stablehlo.dot %huge, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  %small = stablehlo.divide %x, %thousand : tensor<4xf32>
  %tiny = stablehlo.divide %small, %thousand : tensor<4xf32>
  %b = stablehlo.dot %tiny, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
  %c = stablehlo.add %x, %thousand : tensor<4xf32>
  return %a, %b, %c : tensor<f32>, tensor<f32>, tensor<4xf32>
}

// -----

// CHECK: kept stablehlo.constant {{.*}}: the divisor of 'stablehlo.divide' may round to zero
// CHECK-NOT: kept stablehlo.dot
// CHECK: kept stablehlo.subtract {{.*}}: the divisor of 'stablehlo.divide' may round to zero
func.func @divisors(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %table = stablehlo.constant dense<[[1.0e-9, 0.5], [0.25, 2.0]]> : tensor<2x2xf32>
  %y = stablehlo.divide %x, %table : tensor<2x2xf32>
  %p = stablehlo.dot %x, %x : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %almost_one = stablehlo.constant dense<1.0001> : tensor<2x2xf32>
  %rest = stablehlo.subtract %almost_one, %p : tensor<2x2xf32>
  %z = stablehlo.divide %y, %rest : tensor<2x2xf32>
  return %z : tensor<2x2xf32>
}

// -----

// CHECK: kept stablehlo.constant {{.*}}: 'stablehlo.custom_call' depends on the value, and may be undefined
func.func @through_a_cast(%x: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %w = stablehlo.constant dense<[[0.1, 0.2], [0.3, 0.4]]> : tensor<2x2xf32>
  %double = stablehlo.convert %w : (tensor<2x2xf32>) -> tensor<2x2xf64>
  %y = stablehlo.dot %x, %double : (tensor<2x2xf64>, tensor<2x2xf64>) -> tensor<2x2xf64>
  %root = stablehlo.custom_call @lapack_dpotrf_ffi(%y) : (tensor<2x2xf64>) -> tensor<2x2xf64>
  return %root : tensor<2x2xf64>
}

// -----

// CHECK: kept tt.dot {{.*}}: 'tt.dot' asks for its precision
tt.func @three_passes(%a: tensor<16x16xf32>) -> tensor<16x16xf32> {
  %d = tt.dot %a, %a, %a, inputPrecision = tf32x3 : tensor<16x16xf32> * tensor<16x16xf32> -> tensor<16x16xf32>
  tt.return %d : tensor<16x16xf32>
}

// -----

// The norm depends on the matmul only through a sum, so the matmul is narrow. Its square has the same input twice.
// CHECK-NOT: kept linalg.matmul
// CHECK: kept arith.mulf {{.*}}: it is a power
#each = affine_map<(i, j) -> (i, j)>
func.func @norm_after_a_matmul(%x: tensor<4x4xf32>, %zero: tensor<f32>) -> (tensor<f32>, tensor<4x4xf32>) {
  %y = linalg.matmul ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) -> tensor<4x4xf32>
  %sum = linalg.generic {indexing_maps = [#each, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]} ins(%y : tensor<4x4xf32>) outs(%zero : tensor<f32>) {
  ^bb0(%term: f32, %total: f32):
    %next = arith.addf %term, %total : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  %squares = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel", "parallel"]} ins(%y, %y : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %square = arith.mulf %a, %b : f32
    linalg.yield %square : f32
  } -> tensor<4x4xf32>
  %root = math.rsqrt %sum : tensor<f32>
  return %root, %squares : tensor<f32>, tensor<4x4xf32>
}

// -----

// The quantized type says that it stands for f32.
// CHECK: kept stablehlo.dot {{.*}}: 'stablehlo.dot' cannot accumulate these inputs
func.func @hybrid(%x: tensor<2x2xf32>, %w: tensor<2x2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x2xf32> {
  %y = stablehlo.dot %x, %w : (tensor<2x2xf32>, tensor<2x2x!quant.uniform<i8:f32, 0.5>>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// -----

// torch makes floats of whole numbers with no cast.
// CHECK: kept torch.aten.matmul {{.*}}: whole numbers reach it that f16 may not hold
// CHECK-NOT: kept torch.aten.dot
// CHECK: kept torch.aten.mul.Tensor {{.*}}: whole numbers reach it that f16 may not hold
func.func @counts(%x: !torch.vtensor<[4],f32>, %counts: !torch.vtensor<[4],si64>) -> (!torch.vtensor<[],f32>, !torch.vtensor<[],f32>, !torch.vtensor<[4],f32>) {
  %none = torch.constant.none
  %start = torch.constant.int 3001
  %end = torch.constant.int 3005
  %four = torch.constant.int 4
  %late = torch.aten.arange.start %start, %end, %none, %none, %none, %none : !torch.int, !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[4],f32>
  %a = torch.aten.matmul %late, %x : !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32> -> !torch.vtensor<[],f32>
  %early = torch.aten.arange %four, %none, %none, %none, %none : !torch.int, !torch.none, !torch.none, !torch.none, !torch.none -> !torch.vtensor<[4],f32>
  %b = torch.aten.dot %early, %x : !torch.vtensor<[4],f32>, !torch.vtensor<[4],f32> -> !torch.vtensor<[],f32>
  %c = torch.aten.mul.Tensor %x, %counts : !torch.vtensor<[4],f32>, !torch.vtensor<[4],si64> -> !torch.vtensor<[4],f32>
  return %a, %b, %c : !torch.vtensor<[],f32>, !torch.vtensor<[],f32>, !torch.vtensor<[4],f32>
}
