// RUN: not castopt --pass=canonicalize %s 2>&1 | FileCheck %s

// The check after the pass meets the input's fault, and does not blame a rule for it.
// CHECK: :13:3: error: the definition of %late does not dominate this use
func.func @f(%x: i8, %c: i1) -> (i8, i8) {
  %wide = arith.extsi %x : i8 to i32
  %back = arith.trunci %wide : i32 to i8
  cf.cond_br %c, ^left, ^end
^left:
  %late = arith.addi %x, %x : i8
  cf.br ^end
^end:
  return %back, %late : i8, i8
}
