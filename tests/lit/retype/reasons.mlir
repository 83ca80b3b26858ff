// RUN: castopt --disable-rule=narrow-expression --pass='canonicalize{calls=true}' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// Only the widening with the flag goes.
// CHECK: removed arith.extf f16 to f32 by contract-round-trip
// CHECK: kept arith.extf f16 to f32: f32 to f16 rounds
func.func @f(%x: f32, %y: f32, %p: i1) -> f32 {
  %a = arith.truncf %x fastmath<contract> : f32 to f16
  %s = arith.select %p, %a, %a : f16
  %w = arith.extf %s fastmath<contract> : f16 to f32
  %v = arith.extf %s : f16 to f32
  %r = arith.addf %w, %v : f32
  return %r : f32
}

// -----

// CHECK: it changes nothing, but its result cannot be replaced
func.func @f(%x: tensor<4xi8>) {
  %a = tosa.cast %x : (tensor<4xi8>) -> tensor<4xi32>
  %b = tosa.cast %a : (tensor<4xi32>) -> tensor<4xi32>
  test.loop (%c = %b) {
    test.end
  }
  return
}

// -----

// CHECK: %late is used before it is defined, or by an op that may define it, so it gets no new use
test.graph {
  %a = arith.extsi %late : i8 to i32
  %v = vector.broadcast %a : i32 to vector<4xi32>
  %b = arith.trunci %v : vector<4xi32> to vector<4xi8>
  %late = "test.make"(%b) : (vector<4xi8>) -> i8
}

// -----

// CHECK: %s is defined or used in a way that is not understood
test.graph {
  %x = "test.make"() : () -> i8
  %p = "test.make"() : () -> i1
  %a = arith.extsi %x : i8 to i32
  %t = arith.select %p, %a, %s : i32
  %s = arith.select %p, %a, %a : i32
  %b = arith.trunci %t : i32 to i8
  "test.use"(%b) : (i8) -> ()
}

// -----

// CHECK: the function's signature has attributes that may depend on its types
func.func private @g(%w: i32 {llvm.signext}) -> i8 {
  %n = arith.trunci %w : i32 to i8
  return %n : i8
}
func.func @f(%x: i8) -> i8 {
  %w = arith.extsi %x : i8 to i32
  %r = call @g(%w) : (i32) -> i8
  return %r : i8
}

// -----

// CHECK: 'linalg.fill' converts its operand
func.func @f(%x: tensor<4xi8>, %y: i16, %p: i1) -> tensor<4xi8> {
  %a = arith.extsi %x : tensor<4xi8> to tensor<4xi32>
  %e = tensor.empty() : tensor<4xi32>
  %c = linalg.fill ins(%y : i16) outs(%e : tensor<4xi32>) -> tensor<4xi32>
  %s = arith.select %p, %a, %c : tensor<4xi32>
  %b = arith.trunci %s : tensor<4xi32> to tensor<4xi8>
  return %b : tensor<4xi8>
}

// -----

// No valid loop has such an argument.
// CHECK: 'scf.for' converts its operand
func.func @f(%x: i8, %p: i1) -> i8 {
  %a = arith.extsi %x : i8 to i32
  %r = "scf.for"(%a) ({
  ^bb0(%t: i64):
    scf.yield %a : i32
  }) : (i32) -> i32
  %b = arith.trunci %r : i32 to i8
  return %b : i8
}

// -----

// CHECK: where 'scf.if' states its types is not known in this spelling of it
func.func @f(%x: i8, %p: i1) -> i8 {
  %a = arith.extsi %x : i8 to i32
  %r = scf.if %p : i32 {
    scf.yield %a : i32
  } else {
    scf.yield %a : i32
  }
  %b = arith.trunci %r : i32 to i8
  return %b : i8
}

// -----

// CHECK: the casts that would take its place convert more elements
func.func @f(%x: i8, %y: i8, %p: i1) -> (i8, vector<64xi32>) {
  %a = arith.extsi %x : i8 to i32
  %r = scf.if %p -> (vector<64xi32>) {
    %v = vector.broadcast %a : i32 to vector<64xi32>
    scf.yield %v : vector<64xi32>
  } else {
    %u = vector.broadcast %a : i32 to vector<64xi32>
    scf.yield %u : vector<64xi32>
  }
  %e = vector.extract %r[0] : i32 from vector<64xi32>
  %b = arith.trunci %e : i32 to i8
  return %b, %r : i8, vector<64xi32>
}
