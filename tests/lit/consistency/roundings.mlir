// RUN: castopt --pass='remove-redundant-casts' --split-input-file %s | FileCheck %s

// An f32 matrix is split into two bf16 halves, so that two bf16 matmuls reach about 16 bits of precision.
// The low half is what the rounding lost. Without the widening it is always zero, and the result is rounded more.
// Witness: [[257.0]] times [[1.0]] is 257.0; with a low half of zero it is 256.0.

// CHECK: @high_and_low_halves(
// CHECK-SAME: %[[X:[^: ]+]]:
// CHECK: %[[HIGH:[^ ]+]] = arith.truncf %[[X]] :
// CHECK: %[[BACK:[^ ]+]] = arith.extf %[[HIGH]] :
// CHECK: arith.subf %[[X]], %[[BACK]] :
func.func @high_and_low_halves(%x: tensor<1x1xf32>, %w: tensor<1x1xbf16>, %start: tensor<1x1xf32>) -> tensor<1x1xf32> {
  %high = arith.truncf %x : tensor<1x1xf32> to tensor<1x1xbf16>
  %back = arith.extf %high : tensor<1x1xbf16> to tensor<1x1xf32>
  %lost = arith.subf %x, %back : tensor<1x1xf32>
  %low = arith.truncf %lost : tensor<1x1xf32> to tensor<1x1xbf16>
  %fine = linalg.matmul ins(%low, %w : tensor<1x1xbf16>, tensor<1x1xbf16>) outs(%start : tensor<1x1xf32>) -> tensor<1x1xf32>
  %all = linalg.matmul ins(%high, %w : tensor<1x1xbf16>, tensor<1x1xbf16>) outs(%fine : tensor<1x1xf32>) -> tensor<1x1xf32>
  return %all : tensor<1x1xf32>
}

// CHECK: {{^// -+$}}
// -----

// No op meets both versions, but the caller gets the norm of one and the sum of the other.

// CHECK: @norm_and_residual(
// CHECK: %[[W:[^ ]+]] = stablehlo.convert %stream :
// CHECK: stablehlo.reduce(%[[W]] init
// CHECK: stablehlo.subtract %[[W]],
func.func @norm_and_residual(%x: tensor<8xf32>, %update: tensor<8xbf16>) -> (tensor<8xf32>, tensor<8xbf16>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %count = stablehlo.constant dense<8.0> : tensor<f32>
  %stream = stablehlo.convert %x : (tensor<8xf32>) -> tensor<8xbf16>
  %wide = stablehlo.convert %stream : (tensor<8xbf16>) -> tensor<8xf32>
  %sum = stablehlo.reduce(%wide init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32>
  %mean = stablehlo.divide %sum, %count : tensor<f32>
  %means = stablehlo.broadcast_in_dim %mean, dims = [] : (tensor<f32>) -> tensor<8xf32>
  %centred = stablehlo.subtract %wide, %means : tensor<8xf32>
  %squares = stablehlo.multiply %centred, %centred : tensor<8xf32>
  %energy = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<8xf32>, tensor<f32>) -> tensor<f32>
  %variance = stablehlo.divide %energy, %count : tensor<f32>
  %spread = stablehlo.sqrt %variance : tensor<f32>
  %spreads = stablehlo.broadcast_in_dim %spread, dims = [] : (tensor<f32>) -> tensor<8xf32>
  %normed = stablehlo.divide %centred, %spreads : tensor<8xf32>
  %next = stablehlo.add %stream, %update : tensor<8xbf16>
  return %normed, %next : tensor<8xf32>, tensor<8xbf16>
}

// CHECK: {{^// -+$}}
// -----

// The division sees only the widened version and the matmul only the rounded one, but the caller gets both results.

// CHECK: @signs_and_projection(
// CHECK: %[[W:[^ ]+]] = arith.extf %short :
// CHECK: arith.divf %[[W]],
func.func @signs_and_projection(%x: tensor<4x4xf32>, %w: tensor<4x4xf16>, %start: tensor<4x4xf32>) -> (tensor<4x4xf32>, tensor<4x4xf32>) {
  %short = arith.truncf %x : tensor<4x4xf32> to tensor<4x4xf16>
  %projected = linalg.matmul ins(%short, %w : tensor<4x4xf16>, tensor<4x4xf16>) outs(%start : tensor<4x4xf32>) -> tensor<4x4xf32>
  %wide = arith.extf %short : tensor<4x4xf16> to tensor<4x4xf32>
  %sizes = math.absf %wide : tensor<4x4xf32>
  %signs = arith.divf %wide, %sizes : tensor<4x4xf32>
  return %signs, %projected : tensor<4x4xf32>, tensor<4x4xf32>
}

// CHECK: {{^// -+$}}
// -----

// b - (widen(narrow(a + b)) - a) is what the rounded sum lost. It meets the operands of the sum, never the sum itself.
// Witness: 256 + 1 gives the sum 256 and the rest 1; without the widening the rest is 0.

// CHECK: @two_sum(
// CHECK: %[[S:[^ ]+]] = stablehlo.add
// CHECK: %[[N:[^ ]+]] = stablehlo.convert %[[S]] :
// CHECK: %[[W:[^ ]+]] = stablehlo.convert %[[N]] :
// CHECK: stablehlo.subtract %[[W]],
func.func @two_sum(%a: tensor<4xf32>, %b: tensor<4xf32>) -> (tensor<4xbf16>, tensor<4xf32>) {
  %sum = stablehlo.add %a, %b : tensor<4xf32>
  %short = stablehlo.convert %sum : (tensor<4xf32>) -> tensor<4xbf16>
  %again = stablehlo.convert %short : (tensor<4xbf16>) -> tensor<4xf32>
  %taken = stablehlo.subtract %again, %a : tensor<4xf32>
  %rest = stablehlo.subtract %b, %taken : tensor<4xf32>
  return %short, %rest : tensor<4xbf16>, tensor<4xf32>
}

// CHECK: {{^// -+$}}
// -----

// The widened prediction is subtracted from a target, and the rounded one is compared with a limit. The caller may
// expect the two results to agree.

// CHECK: @miss_and_alarm(
// CHECK: %[[W:[^ ]+]] = arith.extf %short :
// CHECK: arith.subf %target, %[[W]] :
func.func @miss_and_alarm(%prediction: f32, %target: f32, %limit: f16) -> (f32, i1) {
  %short = arith.truncf %prediction : f32 to f16
  %wide = arith.extf %short : f16 to f32
  %miss = arith.subf %target, %wide : f32
  %alarm = arith.cmpf ogt, %short, %limit : f16
  return %miss, %alarm : f32, i1
}

// CHECK: {{^// -+$}}
// -----

// An op that is not understood may return the rounded scores, or their maximum, so the other operand stays rounded too.
// Witness: if it is a maximum, the top score 257 less 256 is 1, not 0.

// CHECK: @shift_by_a_private_op(
// CHECK-SAME: %[[X:[^: ]+]]:
// CHECK: arith.truncf %[[X]] :
// CHECK-NOT: %[[X]]{{[ ,)]}}
func.func @shift_by_a_private_op(%scores: tensor<8xf32>) -> tensor<8xf32> {
  %short = arith.truncf %scores : tensor<8xf32> to tensor<8xbf16>
  %peaks = "npu.running_peak"(%short) : (tensor<8xbf16>) -> tensor<8xbf16>
  %wide_peaks = arith.extf %peaks : tensor<8xbf16> to tensor<8xf32>
  %wide_scores = arith.extf %short : tensor<8xbf16> to tensor<8xf32>
  %shifted = arith.subf %wide_scores, %wide_peaks : tensor<8xf32>
  return %shifted : tensor<8xf32>
}
