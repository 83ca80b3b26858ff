// RUN: castopt --pass='remove-redundant-casts{calls=true}' --split-input-file %s | FileCheck %s

// A public function may have callers in other files, and a private declaration has its body in one.
// Witness: the other file still passes, or returns, two bytes of bf16.

// CHECK: func.func private @sensor() -> bf16
// CHECK: func.func @root({{%[^:]+}}: bf16) -> bf16
func.func private @sensor() -> bf16
func.func @root(%in: bf16) -> bf16 {
  %wide = arith.extf %in : bf16 to f32
  %root = math.sqrt %wide : f32
  %short = arith.truncf %root : f32 to bf16
  return %short : bf16
}
func.func @caller(%x: f32) -> (f32, f32) {
  %start = arith.truncf %x : f32 to bf16
  %got = func.call @root(%start) : (bf16) -> bf16
  %end = arith.extf %got : bf16 to f32
  %reading = func.call @sensor() : () -> bf16
  %level = arith.extf %reading : bf16 to f32
  return %end, %level : f32, f32
}

// CHECK: {{^// -+$}}
// -----

// A private function takes and returns bf16 but computes in f32, as does its caller. One call feeds the other directly.

// CHECK-NOT: {{arith.ext|arith.trunc|bf16}}
// CHECK: func.func private @activate({{%[^:]+}}: tensor<8xf32>) -> tensor<8xf32>
// CHECK-NOT: {{arith.ext|arith.trunc|bf16}}
// CHECK: @activate_twice(
// CHECK-NOT: {{arith.ext|arith.trunc|bf16}}
// CHECK-COUNT-2: call @activate({{.*}} : (tensor<8xf32>) -> tensor<8xf32>
// CHECK-NOT: {{arith.ext|arith.trunc|bf16}}
func.func private @activate(%in: tensor<8xbf16>) -> tensor<8xbf16> {
  %wide = arith.extf %in : tensor<8xbf16> to tensor<8xf32>
  %bent = math.tanh %wide : tensor<8xf32>
  %short = arith.truncf %bent : tensor<8xf32> to tensor<8xbf16>
  return %short : tensor<8xbf16>
}
func.func @activate_twice(%x: tensor<8xf32>) -> tensor<8xf32> {
  %start = arith.truncf %x : tensor<8xf32> to tensor<8xbf16>
  %once = func.call @activate(%start) : (tensor<8xbf16>) -> tensor<8xbf16>
  %twice = func.call @activate(%once) : (tensor<8xbf16>) -> tensor<8xbf16>
  %end = arith.extf %twice : tensor<8xbf16> to tensor<8xf32>
  return %end : tensor<8xf32>
}
