// RUN: castopt --dialect-file=%S/full.toml --pass=remove-redundant-casts --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: @other_operand
// CHECK-NEXT: npu.gather %x, %at axis 0, mode = wrap : (tensor<4xf32>, tensor<4xi32>) -> tensor<4xf32>
// CHECK-NEXT: return
func.func @other_operand(%x: tensor<4xf32>, %at: tensor<4xi32>) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  %y = npu.gather %h, %at axis 0, mode = wrap : (tensor<4xf16>, tensor<4xi32>) -> tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @results_change_together
// CHECK-NEXT: %part:2 = npu.split %x, 2 : (tensor<4xf32>) -> (tensor<2xf32>, tensor<2xf32>)
// CHECK-NEXT: "npu.min_max"(%part#0, %part#1) : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
// CHECK-NEXT: return %low, %high
func.func @results_change_together(%x: tensor<4xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  %part:2 = npu.split %h, 2 : (tensor<4xf16>) -> (tensor<2xf16>, tensor<2xf16>)
  %low, %high = "npu.min_max"(%part#0, %part#1) : (tensor<2xf16>, tensor<2xf16>) -> (tensor<2xf16>, tensor<2xf16>)
  %a = npu.widen %low : tensor<2xf16> to tensor<2xf32>
  %b = npu.widen %high : tensor<2xf16> to tensor<2xf32>
  return %a, %b : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: @one_result_is_needed_narrow
// CHECK: npu.split
// CHECK-NOT: npu.split
// CHECK: return
func.func @one_result_is_needed_narrow(%x: tensor<4xf32>) -> (tensor<2xf16>, tensor<2xf32>) {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  %first, %second = npu.split %h : (tensor<4xf16>) -> (tensor<2xf16>, tensor<2xf16>)
  %w = npu.widen %second : tensor<2xf16> to tensor<2xf32>
  return %first, %w : tensor<2xf16>, tensor<2xf32>
}

func.func @results_of_two_types(%h: tensor<4xf16>) -> tensor<4xi32> {
  // expected-warning @+1 {{its results differ in their element types}}
  %y, %at = npu.split %h : (tensor<4xf16>) -> (tensor<4xf16>, tensor<4xi32>)
  return %at : tensor<4xi32>
}

// CHECK-LABEL: @accumulator
// CHECK-NEXT: arith.constant dense<{{.*}}> : tensor<4x4xf32>
// CHECK-NEXT: npu.mac {{.*}} : (tensor<4x4xf16>, tensor<4x4xf16>, tensor<4x4xf32>) -> tensor<4x4xf32>
// CHECK-NEXT: npu.mac {{.*}} : (tensor<4x4xf16>, tensor<4x4xf16>, tensor<4x4xf32>) -> tensor<4x4xf32>
// CHECK-NEXT: return
func.func @accumulator(%a: tensor<4x4xf16>) -> tensor<4x4xf32> {
  %zero = arith.constant dense<0.0> : tensor<4x4xf16>
  %once = npu.mac %a, %a, %zero : (tensor<4x4xf16>, tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  %twice = npu.mac %a, %a, %once : (tensor<4x4xf16>, tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  %wide = npu.widen %twice : tensor<4x4xf16> to tensor<4x4xf32>
  return %wide : tensor<4x4xf32>
}

// CHECK-LABEL: @accumulator_that_arrives_narrow
// CHECK: npu.mac {{.*}} tensor<4x4xf16>) -> tensor<4x4xf16>
func.func @accumulator_that_arrives_narrow(%a: tensor<4x4xf16>, %c: tensor<4x4xf16>) -> tensor<4x4xf32> {
  %sum = npu.mac %a, %a, %c : (tensor<4x4xf16>, tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  %wide = npu.widen %sum : tensor<4x4xf16> to tensor<4x4xf32>
  return %wide : tensor<4x4xf32>
}

func.func @accumulator_of_another_type(%a: tensor<4x4xf16>, %c: tensor<4xf16>) -> tensor<4x4xf16> {
  // expected-warning @+1 {{its accumulator does not have the type of its result}}
  %sum = npu.mac %a, %a, %c : (tensor<4x4xf16>, tensor<4x4xf16>, tensor<4xf16>) -> tensor<4x4xf16>
  return %sum : tensor<4x4xf16>
}

// CHECK-LABEL: @product_that_is_not_listed
// CHECK: npu.mac {{.*}} -> tensor<4x4xbf16>
func.func @product_that_is_not_listed(%a: tensor<4x4xbf16>) -> tensor<4x4xf32> {
  %sum = npu.mac %a, %a : (tensor<4x4xbf16>, tensor<4x4xbf16>) -> tensor<4x4xbf16>
  %wide = npu.widen %sum : tensor<4x4xbf16> to tensor<4x4xf32>
  return %wide : tensor<4x4xf32>
}
