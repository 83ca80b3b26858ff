// RUN: castopt --pass=canonicalize --split-input-file %s | FileCheck %s

// CHECK-LABEL: @after_a_view
// CHECK: %v = vector.shape_cast %m
// CHECK-NEXT: return %v
func.func @after_a_view(%x: vector<2xi32>) -> vector<1x2xi32> {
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

// -----

// The padding is 0, so the difference can be -1000.
// CHECK-LABEL: @padded_with_zeros
// CHECK: tosa.cast {{.*}} -> tensor<6xi8>
func.func @padded_with_zeros(%x: tensor<4xi8>, %padding: tensor<1x2xi32>) -> tensor<6xi32> {
  %k = "tosa.const"() <{value = dense<1000> : tensor<1xi32>}> : () -> tensor<1xi32>
  %w = tosa.cast %x : (tensor<4xi8>) -> tensor<4xi32>
  %a = tosa.add %w, %k : (tensor<4xi32>, tensor<1xi32>) -> tensor<4xi32>
  %p = tosa.pad %a, %padding : (tensor<4xi32>, tensor<1x2xi32>) -> tensor<6xi32>
  %d = tosa.sub %p, %k : (tensor<6xi32>, tensor<1xi32>) -> tensor<6xi32>
  %n = tosa.cast %d : (tensor<6xi32>) -> tensor<6xi8>
  %r = tosa.cast %n : (tensor<6xi8>) -> tensor<6xi32>
  return %r : tensor<6xi32>
}

// -----

// The two numbers are one f64, but 127 becomes 128.
// CHECK-LABEL: @integer_that_no_float_holds
// CHECK: torch.prims.convert_element_type {{.*}} -> !torch.vtensor<[4],si8>
func.func @integer_that_no_float_holds(%x: !torch.vtensor<[4],si8>) -> !torch.vtensor<[4],si64> {
  %one = torch.constant.int 1
  %long = torch.constant.int 4
  %odd = torch.constant.int 9007199254740993
  %even = torch.constant.int 9007199254740992
  %w = torch.prims.convert_element_type %x, %long : !torch.vtensor<[4],si8>, !torch.int -> !torch.vtensor<[4],si64>
  %a = torch.aten.add.Scalar %w, %odd, %one : !torch.vtensor<[4],si64>, !torch.int, !torch.int -> !torch.vtensor<[4],si64>
  %d = torch.aten.sub.Scalar %a, %even, %one : !torch.vtensor<[4],si64>, !torch.int, !torch.int -> !torch.vtensor<[4],si64>
  %n = torch.prims.convert_element_type %d, %one : !torch.vtensor<[4],si64>, !torch.int -> !torch.vtensor<[4],si8>
  %r = torch.prims.convert_element_type %n, %long : !torch.vtensor<[4],si8>, !torch.int -> !torch.vtensor<[4],si64>
  return %r : !torch.vtensor<[4],si64>
}

// -----

// Beside a float, 2^24 + 1 is rounded to 2^24, so the condition is not always true.
// CHECK-LABEL: @integer_compared_with_a_large_float
// CHECK: torch.aten.where.self
func.func @integer_compared_with_a_large_float(%x: !torch.vtensor<[4],si8>, %y: !torch.vtensor<[4],si64>) -> !torch.vtensor<[4],si8> {
  %char = torch.constant.int 1
  %long = torch.constant.int 4
  %least = torch.constant.int 16777217
  %limit = torch.constant.float 1.677721600e+07
  %w = torch.prims.convert_element_type %x, %long : !torch.vtensor<[4],si8>, !torch.int -> !torch.vtensor<[4],si64>
  %m = torch.aten.clamp_min %y, %least : !torch.vtensor<[4],si64>, !torch.int -> !torch.vtensor<[4],si64>
  %c = torch.aten.gt.Scalar %m, %limit : !torch.vtensor<[4],si64>, !torch.float -> !torch.vtensor<[4],i1>
  %s = torch.aten.where.self %c, %w, %y : !torch.vtensor<[4],i1>, !torch.vtensor<[4],si64>, !torch.vtensor<[4],si64> -> !torch.vtensor<[4],si64>
  %n = torch.prims.convert_element_type %s, %char : !torch.vtensor<[4],si64>, !torch.int -> !torch.vtensor<[4],si8>
  return %n : !torch.vtensor<[4],si8>
}

// -----

// If %x has one element, the result still has as many as %y.
// CHECK-LABEL: @decided_select_that_may_broadcast
// CHECK: tosa.select
func.func @decided_select_that_may_broadcast(%x: tensor<?xi8>, %y: tensor<?xi32>) -> tensor<?xi8> {
  %c = "tosa.const"() <{values = dense<true> : tensor<1xi1>}> : () -> tensor<1xi1>
  %w = tosa.cast %x : (tensor<?xi8>) -> tensor<?xi32>
  %s = tosa.select %c, %w, %y : (tensor<1xi1>, tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  %n = tosa.cast %s : (tensor<?xi32>) -> tensor<?xi8>
  return %n : tensor<?xi8>
}

// -----

// CHECK-LABEL: @affine_maps
// CHECK-NOT: arith.index_cast
// CHECK: "test.use"(%lane, %tile)
// CHECK: arith.index_cast %rest : index to i8
#tile = affine_map<(d0)[s0] -> (32, d0 floordiv 4 + s0 mod 100)>
func.func @affine_maps(%n: index, %m: memref<?xf32>) {
  %zero = arith.constant 0 : index
  %size = memref.dim %m, %zero : memref<?xf32>
  %lane = affine.apply affine_map<(d0) -> (d0 mod 64 * 2 + 1)>(%n)
  %tile = "affine.min"(%size, %n) <{map = #tile}> : (index, index) -> index
  %a = arith.index_cast %lane : index to i8
  %b = arith.index_cast %a : i8 to index
  %c = arith.index_cast %tile : index to i8
  %d = arith.index_cast %c : i8 to index
  "test.use"(%b, %d) : (index, index) -> ()
  %rest = affine.min affine_map<()[s0] -> (32, s0)>()[%n]
  %e = arith.index_cast %rest : index to i8
  %f = arith.index_cast %e : i8 to index
  "test.use"(%f) : (index) -> ()
  return
}

// -----

// No op states the type of %tile, %left or %size.
// CHECK-LABEL: @tiled_loops
// CHECK-NOT: arith.index_cast
// CHECK: "test.use"(%at)
func.func @tiled_loops() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  affine.for %tile = 0 to 100 step 32 {
    %left = affine.apply affine_map<(d0) -> (-d0 + 100)>(%tile)
    %size = affine.min affine_map<(d0) -> (d0, 32)>(%left)
    scf.for %i = %zero to %size step %one {
      %at = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%tile, %i)
      %n = arith.index_cast %at : index to i8
      %w = arith.index_cast %n : i8 to index
      "test.use"(%w) : (index) -> ()
    }
  }
  return
}

// -----

// MLIR reads the first map as `d0`, so the product does not wrap.
// CHECK-LABEL: @parts_that_overflow
// CHECK: arith.index_cast %same : index to i32
// CHECK: "test.use"(%{{.*}}, %lane)
func.func @parts_that_overflow(%n: index) {
  %same = affine.apply affine_map<(d0) -> (d0 * 1099511627776 floordiv 1099511627776)>(%n)
  %lane = affine.apply affine_map<(d0) -> ((d0 * 3) mod 64)>(%n)
  %a = arith.index_cast %same : index to i32
  %b = arith.index_cast %a : i32 to index
  %c = arith.index_cast %lane : index to i8
  %d = arith.index_cast %c : i8 to index
  "test.use"(%b, %d) : (index, index) -> ()
  return
}
