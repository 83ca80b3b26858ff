// RUN: castopt --pass='canonicalize{calls=true}' --split-input-file %s | FileCheck %s

// Both calls widen a byte, and the private callee narrows it back. Its first argument becomes i8 and its second stays.

// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: func.func private @emit({{%[^:]+}}: i8, {{%[^:]+}}: memref<i8>)
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: @emit_two(
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK-COUNT-2: call @emit({{.*}} : (i8, memref<i8>) -> ()
// CHECK-NOT: {{arith.ext|arith.trunc}}
func.func private @emit(%word: i32, %port: memref<i8>) {
  %byte = arith.trunci %word : i32 to i8
  memref.store %byte, %port[] : memref<i8>
  return
}
func.func @emit_two(%a: i8, %b: i8, %port: memref<i8>) {
  %wide_a = arith.extsi %a : i8 to i32
  func.call @emit(%wide_a, %port) : (i32, memref<i8>) -> ()
  %wide_b = arith.extsi %b : i8 to i32
  func.call @emit(%wide_b, %port) : (i32, memref<i8>) -> ()
  return
}

// CHECK: {{^// -+$}}
// -----

// Besides its direct call, one private function has its address taken and the other is named in an attribute.
// Witness: whoever follows those mentions passes a whole i32, such as 300.

// CHECK: func.func private @by_address({{%[^:]+}}: i32) -> i8
// CHECK: func.func private @by_name({{%[^:]+}}: i32) -> i8
func.func private @by_address(%word: i32) -> i8 {
  %low = arith.trunci %word : i32 to i8
  return %low : i8
}
func.func private @by_name(%code: i32) -> i8 {
  %byte = arith.trunci %code : i32 to i8
  return %byte : i8
}
func.func @caller(%a: i8, %b: i8) -> (i8, i8) attributes {runtime.hooks = {on_error = [@by_name]}} {
  %wide_a = arith.extsi %a : i8 to i32
  %first = func.call @by_address(%wide_a) : (i32) -> i8
  %wide_b = arith.extsi %b : i8 to i32
  %second = func.call @by_name(%wide_b) : (i32) -> i8
  %pointer = func.constant @by_address : (i32) -> i8
  "runtime.register"(%pointer) : ((i32) -> i8) -> ()
  return %first, %second : i8, i8
}
