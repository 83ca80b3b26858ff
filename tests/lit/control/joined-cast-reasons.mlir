// RUN: castopt --pass='canonicalize' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// The signs differ.
// CHECK: kept arith.extsi i8 to i32: {{.*}}(arith.extui at
func.func @f(%x: i8, %y: i8, %p: i1) -> i32 {
  %r = scf.if %p -> (i32) {
    %a = arith.extsi %x : i8 to i32
    scf.yield %a : i32
  } else {
    %b = arith.extui %y : i8 to i32
    scf.yield %b : i32
  }
  return %r : i32
}

// -----

// The source types differ.
// CHECK: kept arith.extsi i8 to i32: {{.*}}(arith.extsi at
func.func @f(%x: i8, %y: i16, %p: i1) -> i32 {
  %r = scf.if %p -> (i32) {
    %a = arith.extsi %x : i8 to i32
    scf.yield %a : i32
  } else {
    %b = arith.extsi %y : i16 to i32
    scf.yield %b : i32
  }
  return %r : i32
}

// -----

// The cast could not have made the constant.
// CHECK: kept arith.extsi i8 to i32: {{.*}}(arith.constant at
func.func @f(%x: i8, %y: i8, %p: i1) -> i32 {
  %r = scf.if %p -> (i32) {
    %a = arith.extsi %x : i8 to i32
    scf.yield %a : i32
  } else {
    %b = arith.constant 300 : i32
    scf.yield %b : i32
  }
  return %r : i32
}

// -----

// The other cast is protected.
// CHECK: kept arith.extsi i8 to i32: {{.*}}(arith.extsi at
func.func @f(%x: i8, %y: i8, %p: i1) -> i32 {
  %r = scf.if %p -> (i32) {
    %a = arith.extsi %x : i8 to i32
    scf.yield %a : i32
  } else {
    %b = arith.extsi %y {castopt.keep} : i8 to i32
    scf.yield %b : i32
  }
  return %r : i32
}

// -----

// The rounding modes differ.
// CHECK: kept arith.truncf {{.*}}(arith.truncf at
func.func @f(%x: f32, %y: f32, %p: i1) -> f16 {
  %r = scf.if %p -> (f16) {
    %a = arith.truncf %x downward : f32 to f16
    scf.yield %a : f16
  } else {
    %b = arith.truncf %y upward : f32 to f16
    scf.yield %b : f16
  }
  return %r : f16
}

// -----

// Each arm uses its cast too.
// CHECK: kept arith.extsi i8 to i32: {{.*}}'test.use' uses its result as i32
func.func @f(%x: i8, %y: i8, %p: i1) -> i32 {
  %r = scf.if %p -> (i32) {
    %a = arith.extsi %x : i8 to i32
    "test.use"(%a) : (i32) -> ()
    scf.yield %a : i32
  } else {
    %b = arith.extsi %y : i8 to i32
    "test.use"(%b) : (i32) -> ()
    scf.yield %b : i32
  }
  return %r : i32
}
