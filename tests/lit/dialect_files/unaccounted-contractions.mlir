// RUN: castopt --dialect-file=%S/plain.toml --pass=remove-redundant-casts --verify-diagnostics %s | FileCheck %s
// RUN: castopt --dialect-file=%S/plain.toml --pass=promote-floats --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: @accumulator
// CHECK: npu.mac {{.*}} -> tensor<4x4xf16>
func.func @accumulator(%a: tensor<4x4xf16>, %c: tensor<4x4xf16>) -> tensor<4x4xf32> {
  // expected-warning @+1 {{the dialect file does not account for operand 3}}
  %sum = npu.mac %a, %a, %c : (tensor<4x4xf16>, tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  %wide = npu.widen %sum : tensor<4x4xf16> to tensor<4x4xf32>
  return %wide : tensor<4x4xf32>
}

// CHECK-LABEL: @attribute
// CHECK: "npu.mac"{{.*}} -> tensor<4x4xf16>
func.func @attribute(%a: tensor<4x4xf16>) -> tensor<4x4xf32> {
  // expected-warning @+1 {{the dialect file does not account for 'saturate'}}
  %sum = "npu.mac"(%a, %a) <{saturate}> : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  %wide = npu.widen %sum : tensor<4x4xf16> to tensor<4x4xf32>
  return %wide : tensor<4x4xf32>
}

// CHECK-LABEL: @one_type
// CHECK: npu.mac %a, %a : tensor<4x4xf16>
func.func @one_type(%a: tensor<4x4xf16>) -> tensor<4x4xf32> {
  // expected-warning @+1 {{one type is written for its inputs and its result}}
  %sum = npu.mac %a, %a : tensor<4x4xf16>
  %wide = npu.widen %sum : tensor<4x4xf16> to tensor<4x4xf32>
  return %wide : tensor<4x4xf32>
}

// Promotion would need a cast of arith, which does not take a private type.
// CHECK-LABEL: @private_type
// CHECK-NEXT: npu.mac {{.*}} -> !npu.tile<4x4xf16>
// CHECK-NEXT: return
func.func @private_type(%a: !npu.tile<4x4xf16>) -> !npu.tile<4x4xf16> {
  %sum = npu.mac %a, %a : (!npu.tile<4x4xf16>, !npu.tile<4x4xf16>) -> !npu.tile<4x4xf16>
  return %sum : !npu.tile<4x4xf16>
}
