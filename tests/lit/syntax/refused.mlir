// RUN: castopt --split-input-file --verify-diagnostics %s

func.func @f(%x: f32) {
  // expected-error @+1 {{redefinition of '%x'}}
  %x = arith.negf %x : f32
}

// -----

func.func @f() {
  // expected-error @below {{use of undefined block '^nowhere'}}
  cf.br ^nowhere
}

// -----

func.func @f() {
  cf.br ^twice
^twice:
  return
^twice:  // expected-error {{redefinition of the block '^twice'}}
  return
}

// -----

func.func @f(%x: f32) -> f16 {
  return %x : f32
  // expected-error @above {{gives f32, but its function returns f16}}
}

// -----

func.func @f(%x: f32) {
  // expected-error-re @+1 {{has {{[0-9]}} operand(s), but its function returns 0}}
  return %x : f32
}

// -----

func.func @f(%x: f16) {
  // expected-error @+1 {{needs a valid type for its operand and for its result}}
  %y = arith.extf %x
  return
}

// -----

func.func @f(%x: tensor<2xf16>) {
  // expected-error @+1 {{cannot change the shape}}
  %y = arith.extf %x : tensor<2xf16> to tensor<3xf32>
}

// -----

func.func @f(%x: memref<4xf32>) {
  // expected-error @+1 {{joins types that contradict each other}}
  %y = memref.cast %x : memref<4xf32> to memref<4xf32, strided<[2]>>
}

// -----

func.func @f(%x: f16) {
  // expected-error @+1 {{has 1 result(s), but 2 are named}}
  %y:2 = arith.extf %x : f16 to f32
}

// -----

// expected-error @+1 {{'tensor<4xf32x>' is not a type}}
func.func private @f(%x: tensor<4xf32x>)

// -----

// expected-error @+1 {{this region is never closed}}
func.func @f() {
  return

// -----

// expected-error @+1 {{a '(' in this op is closed by ']'}}
loom.weave(1]

// -----

// expected-error @+1 {{this string is never closed}}
loom.weave "twill

// -----

// expected-error @+1 {{use of undefined value '%thread'}}
loom.weave %thread

// -----

// expected-error @+1 {{expected an operation, found 'Dear'}}
Dear reader, this is no IR.

// -----

#map = 1
// expected-error @+1 {{the alias '#map' is defined twice}}
#map = 2

// -----

func.func @f(%x: f32) {
  // expected-remark @+1 {{'arith.truncf' is left alone: this spelling of it is not known}}
  %y = arith.truncf %x stochastic : f32 to f16
  return
}
