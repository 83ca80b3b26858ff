// RUN: castopt --pass=canonicalize --split-input-file %s | FileCheck %s

// CHECK-LABEL: @behind_a_view
// CHECK: %v = vector.shape_cast %m
// CHECK-NEXT: return %v
func.func @behind_a_view(%x: vector<2xi32>) -> vector<1x2xi32> {
  %mask = arith.constant dense<[15, 255]> : vector<2xi32>
  %m = arith.andi %x, %mask : vector<2xi32>
  %n = arith.trunci %m : vector<2xi32> to vector<2xi8>
  %v = vector.shape_cast %n : vector<2xi8> to vector<1x2xi8>
  %w = arith.extui %v : vector<1x2xi8> to vector<1x2xi32>
  return %w : vector<1x2xi32>
}

// -----

// CHECK-LABEL: @one_of_two_does_not_fit
// CHECK: arith.extui
func.func @one_of_two_does_not_fit(%x: vector<2xi32>) -> vector<2xi32> {
  %top = arith.constant dense<24> : vector<2xi32>
  %m = arith.shrui %x, %top : vector<2xi32>
  %a = arith.trunci %m : vector<2xi32> to vector<2xi8>
  %b = arith.trunci %x : vector<2xi32> to vector<2xi8>
  %v = vector.shuffle %a, %b [0, 2] : vector<2xi8>, vector<2xi8>
  %w = arith.extui %v : vector<2xi8> to vector<2xi32>
  return %w : vector<2xi32>
}

// -----

// CHECK-LABEL: @carried_values
// CHECK: %[[N:[a-z_0-9]+]] = arith.trunci %r#1
// CHECK-NEXT: %[[W:[a-z_0-9]+]] = arith.extui %[[N]]
// CHECK-NEXT: return %r#0, %[[W]]
func.func @carried_values(%x: i32, %from: index, %to: index, %step: index) -> (i32, i32) {
  %one = arith.constant 1 : i32
  %limit = arith.constant 200 : i32
  %r:2 = scf.for %i = %from to %to step %step iter_args(%bounded = %one, %growing = %one) -> (i32, i32) {
    %a = arith.remui %x, %limit : i32
    %b = arith.addi %growing, %one : i32
    "test.use"(%b) : (i32) -> ()
    scf.yield %a, %b : i32, i32
  }
  %n0 = arith.trunci %r#0 : i32 to i8
  %w0 = arith.extui %n0 : i8 to i32
  %n1 = arith.trunci %r#1 : i32 to i8
  %w1 = arith.extui %n1 : i8 to i32
  return %w0, %w1 : i32, i32
}

// -----

// CHECK-LABEL: @counters_and_ids
// CHECK-NOT: arith.index_cast
// CHECK: "test.use"(%i, %count)
// CHECK: arith.index_cast %count : index to i8
func.func @counters_and_ids() {
  %count = gpu.block_dim x upper_bound 128
  affine.for %i = 0 to 130 step 5 {
    %n = arith.index_cast %i : index to i8
    %w = arith.index_cast %n : i8 to index
    %u = arith.index_castui %count : index to i8
    %c = arith.index_castui %u : i8 to index
    "test.use"(%w, %c) : (index, index) -> ()
  }
  %s = arith.index_cast %count : index to i8
  %back = arith.index_cast %s : i8 to index
  "test.use"(%back) : (index) -> ()
  return
}

// -----

// The data layout is in an alias, and in the older spelling.
// CHECK-LABEL: @stated_width
// CHECK-NEXT: return %x
#layout = #dlti.dl_spec<#dlti.dl_entry<index, 32 : i64>>
module attributes {dlti.dl_spec = #layout} {
  func.func @stated_width(%x: index) -> index {
    %n = arith.index_cast %x : index to i32
    %w = arith.index_cast %n : i32 to index
    return %w : index
  }
}
