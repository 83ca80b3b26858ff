// RUN: castopt --pass='canonicalize' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: f64 to f32 rounds, and skipping that would change the result
func.func @f(%x: f64) -> f16 {
  %a = arith.truncf %x : f64 to f32
  %b = arith.truncf %a : f32 to f16
  return %b : f16
}

// -----

// CHECK: i8 does not hold every i32
func.func @f(%x: i32) -> i32 {
  %a = arith.trunci %x : i32 to i8
  %b = arith.extsi %a : i8 to i32
  return %b : i32
}

// -----

// CHECK: i8 is sign-extended to i16 and then read as unsigned
func.func @f(%x: i8) -> i32 {
  %a = arith.extsi %x : i8 to i16
  %b = arith.extui %a : i16 to i32
  return %b : i32
}

// -----

// CHECK: the i8 step tells later stages that the value is quantised
func.func @f(%x: f32) -> i32 {
  %a = arith.fptosi %x : f32 to i8
  %b = arith.extsi %a : i8 to i32
  return %b : i32
}

// -----

// CHECK: a bitcast does not convert values
func.func @f(%x: f16) -> i32 {
  %a = arith.bitcast %x : f16 to i16
  %b = arith.extsi %a : i16 to i32
  return %b : i32
}

// -----

// CHECK: arith has no single cast that does the same from f16 to bf16
func.func @f(%x: f16) -> bf16 {
  %a = arith.extf %x : f16 to f32
  %b = arith.truncf %a : f32 to bf16
  return %b : bf16
}

// -----

// CHECK: llvm has no single cast that does the same from f8E5M2 to f64
func.func @f(%x: f8E5M2) -> f64 {
  %a = arith.extf %x : f8E5M2 to f32
  %b = llvm.fpext %a : f32 to f64
  return %b : f64
}

// -----

// CHECK: i8 does not hold every value, and a resize would wrap
func.func @f(%x: tensor<i16>) -> tensor<i8> {
  %a = tosa.cast %x : (tensor<i16>) -> tensor<f32>
  %b = tosa.cast %a : (tensor<f32>) -> tensor<i8>
  return %b : tensor<i8>
}

// -----

// CHECK: TOSA 1.0 has no cast from i1 to f32
func.func @f(%x: tensor<i1>) -> tensor<f32> {
  %a = tosa.cast %x : (tensor<i1>) -> tensor<i8>
  %b = tosa.cast %a : (tensor<i8>) -> tensor<f32>
  return %b : tensor<f32>
}

// -----

// CHECK: tensor<4xi16> states a size that neither end does
func.func @f(%x: tensor<?xi8>) -> tensor<?xi8> {
  %a = tosa.cast %x : (tensor<?xi8>) -> tensor<4xi16>
  %b = tosa.cast %a : (tensor<4xi16>) -> tensor<?xi8>
  return %b : tensor<?xi8>
}

// -----

// CHECK: tensor<ui16> to tensor<ui8>: the dialect gives this cast no meaning that castopt relies on
func.func @f(%x: tensor<ui8>) -> tensor<ui8> {
  %a = tosa.cast %x : (tensor<ui8>) -> tensor<ui16>
  %b = tosa.cast %a : (tensor<ui16>) -> tensor<ui8>
  return %b : tensor<ui8>
}

// -----

// CHECK: i32 to i8: castopt.keep protects it
func.func @f(%x: i8) -> i8 {
  %a = arith.extsi %x {castopt.keep} : i8 to i32
  %b = arith.trunci %a : i32 to i8
  return %b : i8
}

// -----

// CHECK: a use is in a region that may be isolated
func.func @f(%x: i8) {
  %a = arith.extsi %x : i8 to i32
  %b = arith.trunci %a : i32 to i8
  vault.sealed {
    vault.give %b
  }
  return
}

// -----

// CHECK: %late is used before it is defined, or by an op that may define it, so it gets no new use
module {
  %a = arith.extsi %late : i8 to i32
  %b = arith.trunci %a : i32 to i8
  %late = "test.make"(%b) : (i8) -> i8
}

// -----

// CHECK: %b is used before it is defined, or its name
module {
  %x = "test.make"(%b) : (i8) -> i8
  %a = arith.extsi %x : i8 to i32
  %b = arith.trunci %a : i32 to i8
}

// -----

// CHECK: its result was unused in the input
func.func @f(%x: i8) {
  %a = arith.extsi %x : i8 to i32
  return
}
