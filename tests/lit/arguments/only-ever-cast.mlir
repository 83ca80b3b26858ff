// RUN: castopt --pass='canonicalize{arguments=true}' --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY --input-file=%t
// RUN: castopt --pass=canonicalize --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=OFF

// CHECK-LABEL: @through_a_view(%w: tensor<2x4xbf16> {jax.arg_info = "w"}, %ids: tensor<4xi32>)
// CHECK-NEXT: stablehlo.transpose %w
// CHECK-NEXT: return
// WHY: removed {{.*}} by retype-argument (exact); argument 0 of @through_a_view, %w, is now tensor<2x4xbf16>
// OFF: the argument is only ever cast, so the caller could do that once; --pass='canonicalize{arguments=true}' removes it
func.func @through_a_view(%w: tensor<2x4xf32> {jax.arg_info = "w"}, %ids: tensor<4xi64>) -> (tensor<4x2xbf16>, tensor<4xi32>) {
  %transposed = stablehlo.transpose %w, dims = [1, 0] : (tensor<2x4xf32>) -> tensor<4x2xf32>
  %short = stablehlo.convert %transposed : (tensor<4x2xf32>) -> tensor<4x2xbf16>
  %words = stablehlo.convert %ids : (tensor<4xi64>) -> tensor<4xi32>
  return %short, %words : tensor<4x2xbf16>, tensor<4xi32>
}

// -----

// CHECK-LABEL: "func.func"() <{function_type = (tensor<4xf16>) -> tensor<4xf16>, sym_name = "generic_form"}>
// CHECK-NEXT: ^bb0(%x: tensor<4xf16>):
"func.func"() <{function_type = (tensor<4xf32>) -> tensor<4xf16>, sym_name = "generic_form"}> ({
^bb0(%x: tensor<4xf32>):
  %half = "arith.truncf"(%x) : (tensor<4xf32>) -> tensor<4xf16>
  "func.return"(%half) : (tensor<4xf16>) -> ()
}) : () -> ()

// -----

// CHECK-LABEL: @also_used_wide(%x: tensor<4xf32>)
// WHY: 'func.return' uses the elements as f32
func.func @also_used_wide(%x: tensor<4xf32>) -> (tensor<4xf16>, tensor<4xf32>) {
  %half = arith.truncf %x : tensor<4xf32> to tensor<4xf16>
  return %half, %x : tensor<4xf16>, tensor<4xf32>
}

// -----

// CHECK-LABEL: @widened(%x: tensor<4xf16>)
// WHY: the argument would grow to f32
func.func @widened(%x: tensor<4xf16>) -> tensor<4xf32> {
  %wide = arith.extf %x : tensor<4xf16> to tensor<4xf32>
  return %wide : tensor<4xf32>
}

// -----

// WHY: the caller's own conversion of an array might give other values
func.func @another_rounding(%x: tensor<4xf32>) -> tensor<4xf16> {
  %half = arith.truncf %x toward_zero : tensor<4xf32> to tensor<4xf16>
  return %half : tensor<4xf16>
}

// -----

// WHY: a runtime may not take an argument of i4
func.func @nibbles(%x: tensor<4xi8>) -> tensor<4xi4> {
  %low = arith.trunci %x : tensor<4xi8> to tensor<4xi4>
  return %low : tensor<4xi4>
}

// -----

// WHY: a runtime may not take a scalar argument of f16
func.func @scalar(%x: f32) -> f16 {
  %half = arith.truncf %x : f32 to f16
  return %half : f16
}

// -----

// WHY: %x is an argument of a private function
func.func private @helper(%x: tensor<4xf32>) -> tensor<4xf16> {
  %half = arith.truncf %x : tensor<4xf32> to tensor<4xf16>
  return %half : tensor<4xf16>
}

// -----

// WHY: 'func.call' names the function, and may pass it f32
func.func @called(%x: tensor<4xf32>) -> tensor<4xf16> {
  %half = arith.truncf %x : tensor<4xf32> to tensor<4xf16>
  return %half : tensor<4xf16>
}
func.func @caller(%x: tensor<4xf32>) -> tensor<4xf16> {
  %half = func.call @called(%x) : (tensor<4xf32>) -> tensor<4xf16>
  return %half : tensor<4xf16>
}

// -----

// The argument gives its memory to a result of its type.
// WHY: %x has attributes that may depend on its type
func.func @donated(%x: tensor<4xf32> {tf.aliasing_output = 0 : i32}) -> tensor<4xf32> {
  %half = arith.truncf %x : tensor<4xf32> to tensor<4xf16>
  %square = arith.mulf %half, %half : tensor<4xf16>
  %wide = arith.extf %square : tensor<4xf16> to tensor<4xf32>
  return %wide : tensor<4xf32>
}

// -----

// Through bf16, 1.1 is 1.102. In one step it is 1.0996.
// WHY: its result is narrowed again, and one conversion by the caller is not two
func.func @narrowed_twice(%x: tensor<4xf32>) -> tensor<4xf16> {
  %short = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xbf16>
  %half = stablehlo.convert %short : (tensor<4xbf16>) -> tensor<4xf16>
  return %half : tensor<4xf16>
}

// -----

// WHY-COUNT-2: the caller's own conversion of an array might give other values
func.func @rounded_twice_or_boolean(%x: tensor<4xf64>, %y: tensor<4xi32>) -> (tensor<4xf16>, tensor<4xi1>) {
  %half = arith.truncf %x : tensor<4xf64> to tensor<4xf16>
  %odd = arith.trunci %y : tensor<4xi32> to tensor<4xi1>
  return %half, %odd : tensor<4xf16>, tensor<4xi1>
}
