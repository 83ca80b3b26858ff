// RUN: castopt --pass='canonicalize' --split-input-file %s | FileCheck %s

// Every value that enters the loop is a widening, and every reader narrows it back, so the loop can carry f16.

// CHECK: @repeated_square(
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: %[[R:[^ ]+]] = scf.for {{.*}} -> (f16)
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: arith.mulf {{.*}} : f16
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: return %[[R]] :
// CHECK-NOT: {{arith.ext|arith.trunc}}
func.func @repeated_square(%base: f16, %from: index, %to: index, %by: index) -> f16 {
  %start = arith.extf %base : f16 to f32
  %last = scf.for %i = %from to %to step %by iter_args(%held = %start) -> (f32) {
    %half = arith.truncf %held : f32 to f16
    %square = arith.mulf %half, %half : f16
    %next = arith.extf %square : f16 to f32
    scf.yield %next : f32
  }
  %power = arith.truncf %last : f32 to f16
  return %power : f16
}

// CHECK: {{^// -+$}}
// -----

// In generic form only operandSegmentSizes says which operand goes to which block: two to the first, one to the second.
// The i32 that was never a byte keeps its type.

// CHECK: @uneven(
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: cf.cond_br{{.*}}(i1, i32, i8, i8) -> ()
// CHECK-NOT: {{arith.ext|arith.trunc}}
func.func @uneven(%which: i1, %word: i32, %a: i8, %b: i8, %log: memref<i32>) -> i8 {
  %wide_a = "arith.extsi"(%a) : (i8) -> i32
  %wide_b = "arith.extsi"(%b) : (i8) -> i32
  "cf.cond_br"(%which, %word, %wide_a, %wide_b)[^note, ^join] <{operandSegmentSizes = array<i32: 1, 2, 1>}> : (i1, i32, i32, i32) -> ()
^note(%entry: i32, %passed: i32):
  memref.store %entry, %log[] : memref<i32>
  "cf.br"(%passed)[^join] : (i32) -> ()
^join(%picked: i32):
  %short = "arith.trunci"(%picked) : (i32) -> i8
  return %short : i8
}

// CHECK: {{^// -+$}}
// -----

// All three arms end in the same zero extension. It moves after the switch and joins the one there.

// CHECK: @channel(
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: %[[S:[^ ]+]] = scf.index_switch {{.*}} -> i8
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK-COUNT-3: scf.yield {{.*}} : i8
// CHECK-NOT: arith.trunc
// CHECK: %[[W:[^ ]+]] = arith.extui %[[S]] : i8 to i64
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: return %[[W]] :
// CHECK-NOT: {{arith.ext|arith.trunc}}
func.func @channel(%which: index, %red: i8, %green: i8, %blue: i8) -> i64 {
  %picked = scf.index_switch %which -> i16
  case 0 {
    %r = arith.extui %red : i8 to i16
    scf.yield %r : i16
  }
  case 1 {
    %g = arith.extui %green : i8 to i16
    scf.yield %g : i16
  }
  default {
    %b = arith.extui %blue : i8 to i16
    scf.yield %b : i16
  }
  %long = arith.extui %picked : i16 to i64
  return %long : i64
}

// CHECK: {{^// -+$}}
// -----

// The bounds and the step are widened bytes and the body narrows the counter, yet the loop cannot count in i8.
// Witness: from 0 to 127 by 100 is two iterations; in i8 the counter goes from 100 to -56 and the loop runs on.

// CHECK: @count_in_bytes(
// CHECK: scf.for {{.*}} : i32
func.func @count_in_bytes(%from: i8, %to: i8, %by: i8, %port: memref<i8>) {
  %wide_from = arith.extsi %from : i8 to i32
  %wide_to = arith.extsi %to : i8 to i32
  %wide_by = arith.extsi %by : i8 to i32
  scf.for %i = %wide_from to %wide_to step %wide_by : i32 {
    %byte = arith.trunci %i : i32 to i8
    memref.store %byte, %port[] : memref<i8>
  }
  return
}

// CHECK: {{^// -+$}}
// -----

// Widened bytes reach the last block by llvm.switch, llvm.cond_br and llvm.br, and are narrowed back there.

// CHECK: @route(
// CHECK-NOT: {{llvm.zext|llvm.trunc|i64}}
// CHECK: llvm.switch
// CHECK-NOT: {{llvm.zext|llvm.trunc|i64}}
// CHECK: llvm.return {{.*}} : i8
// CHECK-NOT: {{llvm.zext|llvm.trunc|i64}}
llvm.func @route(%mode: i32, %early: i1, %a: i8, %b: i8) -> i8 {
  %wide_a = llvm.zext %a : i8 to i64
  %wide_b = llvm.zext %b : i8 to i64
  llvm.switch %mode : i32, ^join(%wide_a : i64) [
    7: ^test(%wide_b : i64)
  ]
^test(%tested: i64):
  llvm.cond_br %early, ^join(%tested : i64), ^mix
^mix:
  %both = llvm.xor %a, %b : i8
  %wide_both = llvm.zext %both : i8 to i64
  llvm.br ^join(%wide_both : i64)
^join(%picked: i64):
  %short = llvm.trunc %picked : i64 to i8
  llvm.return %short : i8
}

// CHECK: {{^// -+$}}
// -----

// Only the fast arm asserts that there are four elements. That check cannot move out, nor give the result its type.
// Witness: five elements, with the flag false, come out untouched.

// CHECK: @fast_path(
// CHECK-NOT: tensor.cast
// CHECK: %[[R:[^ ]+]] = scf.if {{.*}} -> (tensor<?xf32>)
// CHECK: tensor.cast {{.*}} : tensor<?xf32> to tensor<4xf32>
// CHECK: else
// CHECK-NOT: tensor.cast
// CHECK: return %[[R]] :
func.func @fast_path(%has_four: i1, %x: tensor<?xf32>) -> tensor<?xf32> {
  %out = scf.if %has_four -> (tensor<?xf32>) {
    %four = tensor.cast %x : tensor<?xf32> to tensor<4xf32>
    %power = math.exp %four : tensor<4xf32>
    %any = tensor.cast %power : tensor<4xf32> to tensor<?xf32>
    scf.yield %any : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  return %out : tensor<?xf32>
}

// CHECK: {{^// -+$}}
// -----

// Three branches widen an f16 tensor, and the result is narrowed back.

// CHECK: @pick_an_expert(
// CHECK-NOT: {{stablehlo.convert|f32}}
// CHECK: stablehlo.case
// CHECK-NOT: {{stablehlo.convert|f32}}
// CHECK-COUNT-3: stablehlo.return {{.*}}tensor<4xf16>
// CHECK-NOT: {{stablehlo.convert|f32}}
func.func @pick_an_expert(%which: tensor<i32>, %a: tensor<4xf16>, %b: tensor<4xf16>) -> tensor<4xf16> {
  %picked = "stablehlo.case"(%which) ({
    %wide_a = stablehlo.convert %a : (tensor<4xf16>) -> tensor<4xf32>
    stablehlo.return %wide_a : tensor<4xf32>
  }, {
    %wide_b = stablehlo.convert %b : (tensor<4xf16>) -> tensor<4xf32>
    stablehlo.return %wide_b : tensor<4xf32>
  }, {
    %both = stablehlo.add %a, %b : tensor<4xf16>
    %wide_both = stablehlo.convert %both : (tensor<4xf16>) -> tensor<4xf32>
    stablehlo.return %wide_both : tensor<4xf32>
  }) : (tensor<i32>) -> tensor<4xf32>
  %short = stablehlo.convert %picked : (tensor<4xf32>) -> tensor<4xf16>
  return %short : tensor<4xf16>
}

// CHECK: {{^// -+$}}
// -----

// A size is forgotten before the loop and asserted after it. The body only inserts elements, so the size never changes.

// CHECK: @overwrite(
// CHECK-NOT: tensor.cast
// CHECK-NOT: tensor<?
// CHECK: %[[R:[^ ]+]] = scf.for {{.*}} -> (tensor<6xf32>)
// CHECK-NOT: tensor.cast
// CHECK-NOT: tensor<?
// CHECK: return %[[R]] :
// CHECK-NOT: tensor.cast
// CHECK-NOT: tensor<?
func.func @overwrite(%line: tensor<6xf32>, %value: f32, %from: index, %to: index, %by: index) -> tensor<6xf32> {
  %any = tensor.cast %line : tensor<6xf32> to tensor<?xf32>
  %last = scf.for %i = %from to %to step %by iter_args(%held = %any) -> (tensor<?xf32>) {
    %next = tensor.insert %value into %held[%i] : tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  %sized = tensor.cast %last : tensor<?xf32> to tensor<6xf32>
  return %sized : tensor<6xf32>
}

// CHECK: {{^// -+$}}
// -----

// A partial conversion left the loop and the branch on index, with i64 on every side of them.

// CHECK: @advance(
// CHECK-NOT: unrealized_conversion_cast
// CHECK: %[[R:[^ ]+]] = scf.for {{.*}} -> (i64)
// CHECK-NOT: unrealized_conversion_cast
// CHECK: scf.if {{.*}} -> (i64)
// CHECK-NOT: unrealized_conversion_cast
// CHECK: return %[[R]] :
// CHECK-NOT: unrealized_conversion_cast
func.func @advance(%offset: i64, %stride: i64, %on: i1, %from: index, %to: index, %by: index) -> i64 {
  %start = builtin.unrealized_conversion_cast %offset : i64 to index
  %last = scf.for %i = %from to %to step %by iter_args(%held = %start) -> (index) {
    %next = scf.if %on -> (index) {
      %raw = builtin.unrealized_conversion_cast %held : index to i64
      %moved = llvm.add %raw, %stride : i64
      %back = builtin.unrealized_conversion_cast %moved : i64 to index
      scf.yield %back : index
    } else {
      scf.yield %held : index
    }
    scf.yield %next : index
  }
  %end = builtin.unrealized_conversion_cast %last : index to i64
  return %end : i64
}
