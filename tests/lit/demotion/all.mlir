// RUN: castopt --pass='demote-floats{ops=all}' --split-input-file %s | FileCheck %s
// RUN: castopt --pass='demote-floats{ops=all signatures=true}' --split-input-file --explain %s 2>&1 | FileCheck %s --check-prefix=SIGNATURES

// The ops between two layers need no cast at all if they are narrow.
// CHECK-LABEL: @layers
// CHECK: torch.aten.mm
// CHECK-NOT: f32
// CHECK: torch.aten.mm
// SIGNATURES-DAG: @layers(%x: !torch.vtensor<[4,4],f16>) -> !torch.vtensor<[4,4],f16>
func.func @layers(%x: !torch.vtensor<[4,4],f32>) -> !torch.vtensor<[4,4],f32> {
  %one = torch.constant.int 1
  %bias = torch.vtensor.literal(dense<[0.1, 0.2, 0.3, 0.4]> : tensor<4xf32>) : !torch.vtensor<[4],f32>
  %h = torch.aten.mm %x, %x : !torch.vtensor<[4,4],f32>, !torch.vtensor<[4,4],f32> -> !torch.vtensor<[4,4],f32>
  %biased = torch.aten.add.Tensor %h, %bias, %one : !torch.vtensor<[4,4],f32>, !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4,4],f32>
  %active = torch.aten.silu %biased : !torch.vtensor<[4,4],f32> -> !torch.vtensor<[4,4],f32>
  %y = torch.aten.mm %active, %active : !torch.vtensor<[4,4],f32>, !torch.vtensor<[4,4],f32> -> !torch.vtensor<[4,4],f32>
  return %y : !torch.vtensor<[4,4],f32>
}

// -----

// CHECK-LABEL: @aliased
// CHECK-NEXT: stablehlo.negate %x : tensor<4xf32>
// SIGNATURES-DAG: remark: kept func.func {{.*}}: its signature has attributes that may depend on a type
// SIGNATURES-DAG: remark: kept func.func {{.*}}: a runtime may not take or return a scalar of f16
// SIGNATURES-DAG: @named(%x: tensor<4xf16>) -> (tensor<4xf16> {jax.result_info = "result"})
func.func @aliased(%x: tensor<4xf32> {tf.aliasing_output = 0 : i32}) -> tensor<4xf32> {
  %y = stablehlo.negate %x : tensor<4xf32>
  return %y : tensor<4xf32>
}
func.func @scalar(%x: f32) -> f32 {
  return %x : f32
}
func.func @named(%x: tensor<4xf32>) -> (tensor<4xf32> {jax.result_info = "result"}) {
  %y = stablehlo.tanh %x : tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// A new cast converts elements even beside a shape cast, and is torch's even where no op is.
// SIGNATURES-DAG: arith.extf %{{.*}}xf16> to tensor<{{.*}}xf32>
// SIGNATURES-DAG: "torch.aten.to.dtype"(%z,
func.func @beside_other_ops(%x: tensor<4xf32>) -> (tensor<?xf32>, !torch.vtensor<[4],f32>) {
  %any = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %y = math.exp %any : tensor<?xf32>
  %z = "my.op"(%y) : (tensor<?xf32>) -> !torch.vtensor<[4],f32>
  return %y, %z : tensor<?xf32>, !torch.vtensor<[4],f32>
}

// -----

// StableHLO has no cast for an unranked tensor.
// SIGNATURES-DAG: @unranked() -> tensor<*xf32>
func.func @unranked() -> tensor<*xf32> {
  %y = stablehlo.custom_call @make() : () -> tensor<*xf32>
  return %y : tensor<*xf32>
}
