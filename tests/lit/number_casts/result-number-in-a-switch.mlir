// RUN: castopt --pass=canonicalize %s | FileCheck %s
// MLIR 22 cannot read `%r#1` on the default edge of a switch, so the results get names of their own.

// CHECK: %[[FIRST:[a-z_0-9]+]], %[[SECOND:[a-z_0-9]+]] = call @two
// CHECK: default: ^next(%[[SECOND]] : i8)
// CHECK: arith.addi %x, %[[FIRST]] :
func.func private @two() -> (i8, i8)
func.func @f(%key: i32) -> i8 {
  %r:2 = call @two() : () -> (i8, i8)
  %wide = arith.extsi %r#1 : i8 to i32
  %back = arith.trunci %wide : i32 to i8
  cf.switch %key : i32, [
    default: ^next(%back : i8)
  ]
^next(%x: i8):
  %sum = arith.addi %x, %r#0 : i8
  return %sum : i8
}
