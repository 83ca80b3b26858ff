// RUN: castopt --split-input-file --pass=canonicalize %s | FileCheck %s

// CHECK-LABEL: @leading_zeros
// CHECK-NEXT: return %x : tensor<4xi8>
func.func @leading_zeros(%x: tensor<04xi08>) -> tensor<4xi8> {
  %wide = arith.extsi %x : tensor<4xi8> to tensor<4xi032>
  %back = arith.trunci %wide : tensor<004xi32> to tensor<4 x i008>
  return %back : tensor<4xi8>
}

// -----

// CHECK-LABEL: @spaced_sign
// CHECK-NEXT: return %m
func.func @spaced_sign(%m: memref<4xf32, strided<[- 1], offset: 0x4>>) -> memref<4xf32, strided<[-1], offset: 4>> {
  %same = memref.cast %m : memref<4xf32, strided<[-1], offset: 4>> to memref<4xf32, strided<[-01], offset: 4>>
  return %same : memref<4xf32, strided<[-1], offset: 4>>
}

// -----

// CHECK-LABEL: @result_numbers
// CHECK: "t.use"(%p#1, %p#00, %q #1, %one#00)
func.func @result_numbers() {
  %p:02, %q:0x2, %one = "t.make"() : () -> (i8, i16, i8, i8, i8)
  %wide = arith.extsi %p#01 : i16 to i32
  %back = arith.trunci %wide : i32 to i16
  "t.use"(%back, %p#00, %q #1, %one#00) : (i16, i8, i8, i8) -> ()
  return
}

// -----

// CHECK-LABEL: @result_number_before_its_definition
func.func @result_number_before_its_definition() -> i8 {
  cf.br ^first
^second:
  return %p#01 : i8
^first:
  %p:2 = "t.make"() : () -> (i8, i8)
  cf.br ^second
}

// -----

// An op whose types are written in an alias is left alone.
!widen = (tensor<4xi8>) -> tensor<4xi16>
!again = !widen
// CHECK-LABEL: @aliased_function_types
// CHECK-NEXT: %a = "arith.extsi"(%x) : !again
// CHECK-NEXT: %b = tosa.cast %x : !widen
// CHECK-NEXT: %c = "t.op"(%x) : !widen
func.func @aliased_function_types(%x: tensor<4xi8>) -> tensor<4xi8> {
  %a = "arith.extsi"(%x) : !again
  %b = tosa.cast %x : !widen
  %c = "t.op"(%x) : !widen
  %back = arith.trunci %a : tensor<4xi16> to tensor<4xi8>
  return %back : tensor<4xi8>
}

// -----

// CHECK: hw.module.extern @m<W: i32>(in %a : i1)
// CHECK-NEXT: hw.module.extern private @"m\"x" <W: i32 = 3, X: !hw.int<3>> (in %a "a b" : i1, out b : i1)
// CHECK-NEXT: t.declare <3>(%a: (i1) -> i1, %b: i1)
hw.module.extern @m<W: i32>(in %a : i1)
hw.module.extern private @"m\"x" <W: i32 = 3, X: !hw.int<3>> (in %a "a b" : i1, out b : i1)
t.declare <3>(%a: (i1) -> i1, %b: i1)

// -----

// CHECK-LABEL: @successor_with_parentheses_in_a_type
// CHECK-NEXT: cf.br ^next(%f : (i8) -> i8)
// CHECK-NEXT: ^next(%g: (i8) -> i8):
func.func @successor_with_parentheses_in_a_type(%f: (i8) -> i8) {
  cf.br ^next(%f : (i8) -> i8)
^next(%g: (i8) -> i8):
  return
}

// -----

// CHECK-LABEL: @terminator_after_an_unknown_op
// CHECK-NEXT: %y = t.op %x return never : i8{{$}}
// CHECK-NEXT: return %y : i8
func.func @terminator_after_an_unknown_op(%x: i8) -> i8 { %y = t.op %x return never : i8 return %y : i8 }
