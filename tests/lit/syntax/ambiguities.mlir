// RUN: castopt --pass=canonicalize --split-input-file %s | FileCheck --strict-whitespace --match-full-lines %s

//      CHECK:func.func @one_line(%x: i8) -> i8 {
// CHECK-NEXT:  return %x : i8
// CHECK-NEXT:}
func.func @one_line(%x: i8) -> i8 { %a = arith.extsi %x : i8 to i32 %b = arith.trunci %a : i32 to i8 return %b : i8 }

// -----

//      CHECK:  loom.offset %i -1
func.func @subtraction(%i: i8) {
  %0 = arith.extsi %i : i8 to i32
  %1 = arith.trunci %0 : i32 to i8
  loom.offset %1-1
  return
}

// -----

//      CHECK:  loom.weave {loom.tight} {a.b = 1}
// CHECK-NEXT:  loom.knot {
// CHECK-NEXT:    loom.yield
// CHECK-NEXT:  }
func.func @braces() {
  loom.weave {loom.tight} {a.b = 1}
  loom.knot { loom.yield }
  return
}

// -----

//      CHECK:  %b = arith.extf %x : !half to tensor<2xf64>
!half = tensor<2 x f16>
func.func @aliases(%x: !half) -> tensor<2xf64> {
  %a = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %b = arith.extf %a : tensor<2xf32> to tensor<2xf64>
  return %b : tensor<2xf64>
}

// -----

// The loop's body sees the values around it, and its header binds names of its own.
//      CHECK:  %sum = scf.for %i = %n to %n step %n iter_args(%acc = %x) -> (i8) {
// CHECK-NEXT:    scf.yield %x : i8
func.func @known_region(%x: i8, %n: index) -> i8 {
  %a = arith.extsi %x : i8 to i32
  %b = arith.trunci %a : i32 to i8
  %sum = scf.for %i = %n to %n step %n iter_args(%acc = %b) -> (i8) {
    %c = arith.trunci %a : i32 to i8
    scf.yield %c : i8
  }
  return %sum : i8
}
