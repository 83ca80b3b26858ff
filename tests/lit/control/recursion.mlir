// RUN: castopt --pass='remove-redundant-casts{calls=true}' --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// In f16 the value reaches infinity, which ends the calls whatever the limit is.
// CHECK-LABEL: @grow
// CHECK: arith.truncf
// WHY: the condition of 'func.call' depends on the rounding, and the recursion may need it to end
func.func private @grow(%x: f16, %limit: f32) -> f32 {
  %wide = arith.extf %x : f16 to f32
  %goes_on = arith.cmpf olt, %wide, %limit : f32
  %r = scf.if %goes_on -> f32 {
    %next = math.exp %wide : f32
    %short = arith.truncf %next : f32 to f16
    %deeper = func.call @grow(%short, %limit) : (f16, f32) -> f32
    scf.yield %deeper : f32
  } else {
    scf.yield %wide : f32
  }
  return %r : f32
}

// -----

// CHECK-LABEL: @ping
// CHECK: arith.truncf
// WHY: the recursion may need it to end
func.func private @ping(%x: f32, %limit: f32) -> f32 {
  %next = math.exp %x : f32
  %short = arith.truncf %next : f32 to f16
  %wide = arith.extf %short : f16 to f32
  %r = func.call @pong(%wide, %limit) : (f32, f32) -> f32
  return %r : f32
}
func.func private @pong(%x: f32, %limit: f32) -> f32 {
  %goes_on = arith.cmpf olt, %x, %limit : f32
  cf.cond_br %goes_on, ^again, ^done
^again:
  %r = func.call @ping(%x, %limit) : (f32, f32) -> f32
  return %r : f32
^done:
  return %x : f32
}

// -----

// CHECK-LABEL: @counted
// CHECK-NOT: arith.truncf
// CHECK: return
func.func private @counted(%x: f32, %goes_on: i1) -> f32 {
  %r = scf.if %goes_on -> f32 {
    %next = math.exp %x : f32
    %short = arith.truncf %next : f32 to f16
    %wide = arith.extf %short : f16 to f32
    %no = arith.constant false
    %deeper = func.call @counted(%wide, %no) : (f32, i1) -> f32
    scf.yield %deeper : f32
  } else {
    scf.yield %x : f32
  }
  return %r : f32
}
