// RUN: castopt --pass=remove-redundant-casts --split-input-file %s | FileCheck %s
// RUN: castopt --pass=remove-redundant-casts --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY

// Triton lowers no cast of arith on f8, so the pair is written as its own cast.
// CHECK-LABEL: @small_float_widened_twice
// CHECK-NEXT: %b = tt.fp_to_fp %x {my.tag = 1 : i32} : tensor<16xf8E4M3FN> -> tensor<16xf32>
tt.func @small_float_widened_twice(%x: tensor<16xf8E4M3FN>) -> tensor<16xf32> {
  %a = tt.fp_to_fp %x : tensor<16xf8E4M3FN> -> tensor<16xf16>
  %b = arith.extf %a {my.tag = 1 : i32} : tensor<16xf16> to tensor<16xf32>
  tt.return %b : tensor<16xf32>
}

// -----

// A widening states no rounding.
// CHECK-LABEL: @narrowing_becomes_a_widening
// CHECK-NEXT: %b = "tt.fp_to_fp"(%x) : (tensor<16xf8E5M2>) -> tensor<16xf16>
tt.func @narrowing_becomes_a_widening(%x: tensor<16xf8E5M2>) -> tensor<16xf16> {
  %a = "tt.fp_to_fp"(%x) : (tensor<16xf8E5M2>) -> tensor<16xf32>
  %b = "tt.fp_to_fp"(%a) <{rounding = 1 : i32}> : (tensor<16xf32>) -> tensor<16xf16>
  tt.return %b : tensor<16xf16>
}

// -----

// The casts to an f8 saturate, and not alike from every type.
// CHECK-LABEL: @widened_before_a_narrowing
// CHECK-NEXT: arith.extf
// WHY: the back end gfx90a gives other values for 'tt.fp_to_fp' from bf16 to f8E4M3FN
tt.func @widened_before_a_narrowing(%x: tensor<16xbf16>) -> tensor<16xf8E4M3FN> {
  %a = arith.extf %x : tensor<16xbf16> to tensor<16xf32>
  %b = tt.fp_to_fp %a, rounding = rtne : tensor<16xf32> -> tensor<16xf8E4M3FN>
  tt.return %b : tensor<16xf8E4M3FN>
}

// -----

// CHECK-LABEL: @nearest_is_no_request
// CHECK-NEXT: tt.return %x
tt.func @nearest_is_no_request(%x: tensor<16xf32>) -> tensor<16xf32> {
  %a = tt.fp_to_fp %x, rounding = rtne : tensor<16xf32> -> tensor<16xf16>
  %b = arith.extf %a : tensor<16xf16> to tensor<16xf32>
  tt.return %b : tensor<16xf32>
}

// -----

// CHECK-LABEL: @toward_zero_is_a_request
// CHECK-NEXT: rounding = 0 : i32
// WHY: the narrowing asks for the rounding mode toward_zero
tt.func @toward_zero_is_a_request(%x: tensor<16xf32>) -> tensor<16xf32> {
  %a = "tt.fp_to_fp"(%x) <{rounding = 0 : i32}> : (tensor<16xf32>) -> tensor<16xf16>
  %b = arith.extf %a : tensor<16xf16> to tensor<16xf32>
  tt.return %b : tensor<16xf32>
}

// -----

// WHY: the back end sm_90 does not run 'tt.fp_to_fp' from f8E5M2 to f8E4M3FN
// WHY: no single cast that does the same from f8E5M2 to i32
tt.func @casts_that_do_not_lower(%x: tensor<16xf8E5M2>) -> (tensor<16xf8E4M3FN>, tensor<16xi32>) {
  %a = tt.fp_to_fp %x : tensor<16xf8E5M2> -> tensor<16xf16>
  %b = tt.fp_to_fp %a, rounding = rtne : tensor<16xf16> -> tensor<16xf8E4M3FN>
  %c = arith.fptosi %a : tensor<16xf16> to tensor<16xi32>
  tt.return %b, %c : tensor<16xf8E4M3FN>, tensor<16xi32>
}

// -----

// CHECK-LABEL: @bitcasts
// CHECK-NEXT: tt.bitcast %p : !tt.ptr<i1> -> !tt.ptr<i8>
// CHECK-NEXT: %b = tt.bitcast %x : tensor<16xf16> -> tensor<16xbf16>
tt.func @bitcasts(%x: tensor<16xf16>, %p: !tt.ptr<i1>) -> (tensor<16xbf16>, !tt.ptr<i8>) {
  %q = tt.bitcast %p : !tt.ptr<i1> -> !tt.ptr<i8>
  %a = tt.bitcast %x : tensor<16xf16> -> tensor<16xi16>
  %b = tt.bitcast %a : tensor<16xi16> -> tensor<16xbf16>
  tt.return %b, %q : tensor<16xbf16>, !tt.ptr<i8>
}

// -----

// CHECK-LABEL: @views
// CHECK-NOT: f16
// CHECK: tt.return
tt.func private @id(%x: f32) -> f32 {
  tt.return %x : f32
}
tt.func @views(%x: tensor<1xf32>, %at: tensor<8xi32>) -> tensor<8xf32> {
  %a = arith.truncf %x : tensor<1xf32> to tensor<1xf16>
  %one = tt.unsplat %a : tensor<1xf16>
  %line = tt.splat %one : f16 -> tensor<4xf16>
  %row = tt.expand_dims %line {axis = 0 : i32} : tensor<4xf16> -> tensor<1x4xf16>
  %rows = tt.broadcast %row : tensor<1x4xf16> -> tensor<2x4xf16>
  %transposed = tt.trans %rows {order = array<i32: 1, 0>} : tensor<2x4xf16> -> tensor<4x2xf16>
  %pairs = tt.join %transposed, %transposed : tensor<4x2xf16> -> tensor<4x2x2xf16>
  %flat = tt.reshape %pairs allow_reorder : tensor<4x2x2xf16> -> tensor<16xf16>
  %twice = tt.cat %flat, %flat : tensor<16xf16> -> tensor<32xf16>
  %picked = tt.gather %twice[%at] {axis = 0 : i32} : (tensor<32xf16>, tensor<8xi32>) -> tensor<8xf16>
  %b = arith.extf %picked : tensor<8xf16> to tensor<8xf32>
  tt.return %b : tensor<8xf32>
}

// -----

// CHECK-LABEL: @layout_and_maximum
// CHECK-NOT: f32
// CHECK: tt.return
#rows = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
#pairs = #ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
module attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = 4 : i32, "ttg.threads-per-warp" = 32 : i32} {
  tt.func @layout_and_maximum(%x: tensor<256xf16, #rows>) -> f16 {
    %a = arith.extf %x : tensor<256xf16, #rows> to tensor<256xf32, #rows>
    %moved = ttg.convert_layout %a : tensor<256xf32, #rows> -> tensor<256xf32, #pairs>
    %peak = "tt.reduce"(%moved) <{axis = 0 : i32}> ({
    ^bb0(%left: f32, %right: f32):
      %larger = arith.maxnumf %left, %right : f32
      tt.reduce.return %larger : f32
    }) : (tensor<256xf32, #pairs>) -> f32
    %b = arith.truncf %peak : f32 to f16
    tt.return %b : f16
  }
}

// -----

// CHECK-LABEL: @dot_in_a_loop
// CHECK: tt.dot %a, %b, %sum, inputPrecision = tf32 : tensor<16x16xf16> * tensor<16x16xf16> -> tensor<16x16xf32>
// CHECK: tt.return %total
tt.func @dot_in_a_loop(%a: tensor<16x16xf16>, %b: tensor<16x16xf16>, %from: i32, %to: i32) -> tensor<16x16xf32> {
  %zero = arith.constant dense<0.0> : tensor<16x16xf16>
  %step = arith.constant 1 : i32
  %total = scf.for %i = %from to %to step %step iter_args(%sum = %zero) -> (tensor<16x16xf16>) : i32 {
    %next = tt.dot %a, %b, %sum, inputPrecision = tf32 : tensor<16x16xf16> * tensor<16x16xf16> -> tensor<16x16xf16>
    scf.yield %next : tensor<16x16xf16>
  }
  %wide = arith.extf %total : tensor<16x16xf16> to tensor<16x16xf32>
  tt.return %wide : tensor<16x16xf32>
}

// -----

// WHY: some of the elements arrive as f16, in the argument %c
tt.func @dot_onto_a_narrow_argument(%a: tensor<16x16xf16>, %c: tensor<16x16xf16>) -> tensor<16x16xf32> {
  %sum = tt.dot %a, %a, %c : tensor<16x16xf16> * tensor<16x16xf16> -> tensor<16x16xf16>
  %wide = arith.extf %sum : tensor<16x16xf16> to tensor<16x16xf32>
  tt.return %wide : tensor<16x16xf32>
}

// -----

// Some back ends give infinity, and others the largest number.
// CHECK-LABEL: @constant_that_overflows
// CHECK: %small = arith.constant dense<1.5{{0*}}e+00> : tensor<4xf8E5M2>
// CHECK-NEXT: tt.fp_to_fp %large
tt.func @constant_that_overflows() -> (tensor<4xf8E5M2>, tensor<4xf8E5M2>) {
  %large = arith.constant dense<1.0e6> : tensor<4xf32>
  %small = arith.constant dense<1.5> : tensor<4xf32>
  %a = tt.fp_to_fp %large, rounding = rtne : tensor<4xf32> -> tensor<4xf8E5M2>
  %b = tt.fp_to_fp %small, rounding = rtne : tensor<4xf32> -> tensor<4xf8E5M2>
  tt.return %a, %b : tensor<4xf8E5M2>, tensor<4xf8E5M2>
}
