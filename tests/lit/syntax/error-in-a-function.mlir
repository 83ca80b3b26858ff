// RUN: castopt --split-input-file --verify-diagnostics %s

func.func @used_too_early(%x: i8) -> i8 {
  // expected-error @below {{the definition of '%late' does not dominate this use}}
  %sum = arith.addi %x, %late : i8
  %late = arith.addi %x, %x : i8
  return %sum : i8
}

// -----

func.func @defined_in_one_arm(%x: i8, %c: i1) -> i8 {
  cf.cond_br %c, ^left, ^end
^end:
  // expected-error @below {{the definition of '%late' does not dominate this use}}
  return %late : i8
^left:
  %late = arith.addi %x, %x : i8
  cf.br ^end
}

// -----

func.func @own_result(%c: i1, %x: i8) -> i8 {
  %r = scf.if %c -> i8 {
    // expected-error @below {{the definition of '%r' does not dominate this use}}
    scf.yield %r : i8
  } else {
    scf.yield %x : i8
  }
  return %r : i8
}

// -----

func.func @no_terminator(%x: i8) {
  // expected-error @below {{'arith.addi' ends a block, but is no terminator}}
  %sum = arith.addi %x, %x : i8
}

// -----

func.func @no_callee() {
  // expected-error @below {{call of undefined function '@missing'}}
  call @missing() : () -> ()
  return
}

// -----

// This is accepted: an unknown op may hold or close a cycle, end a block or define a symbol, and a block may never run.
npu.extern @outside
func.func @accepted(%x: i8) {
  call @outside() : () -> ()
  "npu.graph"() ({
    %a = arith.addi %b, %x : i8
    %b = arith.addi %a, %x : i8
  }) : () -> ()
  %term = arith.addi %class, %x : i8
  %class = equivalence.class %term, %x : i8
  npu.halt
^never:
  %own = arith.addi %own, %x : i8
  return
}
