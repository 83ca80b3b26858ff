// RUN: castopt --pass=promote-floats --split-input-file %s | FileCheck %s

// The exponential is no sum. The division that makes the mean is done before the sum is narrowed.
// CHECK-LABEL: @mean
// CHECK: stablehlo.exponential {{.*}}4096xf16>
// CHECK: stablehlo.reduce{{.*}} -> tensor<f32>
// CHECK-NOT: to tensor<f16>
// CHECK: stablehlo.divide {{.*}} : tensor<f32>
func.func @mean(%x: tensor<4096xf16>) -> tensor<f16> {
  %zero = stablehlo.constant dense<0.0> : tensor<f16>
  %count = stablehlo.constant dense<4096.0> : tensor<f16>
  %e = stablehlo.exponential %x : tensor<4096xf16>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4096xf16>, tensor<f16>) -> tensor<f16>
  %mean = stablehlo.divide %sum, %count : tensor<f16>
  return %mean : tensor<f16>
}

// -----

// CHECK-LABEL: @running_total
// CHECK: affine.for {{.*}} -> (f32)
// CHECK-NOT: truncf
// CHECK: arith.addf {{.*}} : f32
// CHECK-NEXT: affine.yield
func.func @running_total(%in: memref<4096xbf16>, %start: bf16) -> bf16 {
  %total = affine.for %i = 0 to 4096 iter_args(%sum = %start) -> (bf16) {
    %x = affine.load %in[%i] : memref<4096xbf16>
    %next = arith.addf %sum, %x : bf16
    affine.yield %next : bf16
  }
  return %total : bf16
}

// -----

// CHECK-LABEL: @accumulator
// CHECK: stablehlo.dot %a, %b : (tensor<8x64xf16>, tensor<64x8xf16>) -> tensor<8x8xf32>
func.func @accumulator(%a: tensor<8x64xf16>, %b: tensor<64x8xf16>) -> tensor<8x8xf16> {
  %dot = stablehlo.dot %a, %b : (tensor<8x64xf16>, tensor<64x8xf16>) -> tensor<8x8xf16>
  return %dot : tensor<8x8xf16>
}

// -----

// CHECK-LABEL: @tosa_sum
// CHECK: tosa.cast
// CHECK-NEXT: tosa.reduce_sum {{.*}} -> tensor<1xf32>
// CHECK-NEXT: tosa.cast
func.func @tosa_sum(%x: tensor<4096xf16>) -> tensor<1xf16> {
  %sum = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<4096xf16>) -> tensor<1xf16>
  return %sum : tensor<1xf16>
}

// -----

// CHECK-LABEL: @torch_softmax
// CHECK: torch.aten.to.dtype
// CHECK-NEXT: torch.aten._softmax {{.*}} -> !torch.vtensor<[8],f32>
// CHECK-NEXT: torch.aten.to.dtype
func.func @torch_softmax(%x: !torch.vtensor<[8],f16>) -> !torch.vtensor<[8],f16> {
  %int0 = torch.constant.int 0
  %false = torch.constant.bool false
  %y = torch.aten._softmax %x, %int0, %false : !torch.vtensor<[8],f16>, !torch.int, !torch.bool -> !torch.vtensor<[8],f16>
  return %y : !torch.vtensor<[8],f16>
}

// -----

// CHECK-LABEL: @vector_sum
// CHECK: vector.reduction <add>, {{.*}} : vector<64xf32> into f32
func.func @vector_sum(%x: vector<64xf16>) -> f16 {
  %sum = vector.reduction <add>, %x : vector<64xf16> into f16
  return %sum : f16
}
