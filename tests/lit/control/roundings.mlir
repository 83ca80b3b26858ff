// RUN: castopt --pass='remove-redundant-casts' --split-input-file %s | FileCheck %s

// Each iteration narrows the total and the next widens it at once. The loop can carry f32, with both casts outside.

// CHECK: @running_total(
// CHECK: scf.for {{.*}} -> (vector<4xf32>)
// CHECK-NOT: bf16
// CHECK: scf.yield {{.*}} : vector<4xf32>
// CHECK: %[[R:[^ ]+]] = arith.truncf
// CHECK: return %[[R]] :
func.func @running_total(%rows: memref<?x4xf32>, %count: index, %start: vector<4xbf16>) -> vector<4xbf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %count step %c1 iter_args(%so_far = %start) -> (vector<4xbf16>) {
    %row = vector.load %rows[%i, %c0] : memref<?x4xf32>, vector<4xf32>
    %wide = arith.extf %so_far : vector<4xbf16> to vector<4xf32>
    %more = arith.addf %wide, %row : vector<4xf32>
    %short = arith.truncf %more : vector<4xf32> to vector<4xbf16>
    scf.yield %short : vector<4xbf16>
  }
  return %total : vector<4xbf16>
}

// CHECK: {{^// -+$}}
// -----

// A total that starts from zero is rounded in each iteration and widened at the end. The zero is had wide for nothing.

// CHECK: @affine_total(
// CHECK-NOT: {{arith.ext|arith.trunc|bf16}}
// CHECK: %[[R:[^ ]+]] = affine.for {{.*}} -> (f32)
// CHECK-NOT: {{arith.ext|arith.trunc|bf16}}
// CHECK: return %[[R]] :
// CHECK-NOT: {{arith.ext|arith.trunc|bf16}}
func.func @affine_total(%samples: memref<64xf32>) -> f32 {
  %zero = arith.constant 0.0 : bf16
  %total = affine.for %i = 0 to 64 iter_args(%so_far = %zero) -> (bf16) {
    %sample = affine.load %samples[%i] : memref<64xf32>
    %wide = arith.extf %so_far : bf16 to f32
    %more = arith.addf %wide, %sample : f32
    %short = arith.truncf %more : f32 to bf16
    affine.yield %short : bf16
  }
  %end = arith.extf %total : bf16 to f32
  return %end : f32
}

// CHECK: {{^// -+$}}
// -----

// The callee is private and its one call agrees, but signatures change only with calls=true.
// Witness: 257 goes in as 256.

// CHECK: func.func private @root({{%[^:]+}}: bf16) -> bf16
// CHECK: call @root({{.*}} : (bf16) -> bf16
func.func private @root(%in: bf16) -> bf16 {
  %wide = arith.extf %in : bf16 to f32
  %root = math.sqrt %wide : f32
  %short = arith.truncf %root : f32 to bf16
  return %short : bf16
}
func.func @caller(%x: f32) -> f32 {
  %start = arith.truncf %x : f32 to bf16
  %got = func.call @root(%start) : (bf16) -> bf16
  %end = arith.extf %got : bf16 to f32
  return %end : f32
}

// CHECK: {{^// -+$}}
// -----

// The body also stores the carried f16. Carrying only f32 would leave a narrowing in the body and add two casts outside.
// Witness: the two casts would become three.

// CHECK: @prefix_sums(
// CHECK-COUNT-2: arith.{{extf|truncf}}
// CHECK-NOT: {{arith.ext|arith.trunc}}
func.func @prefix_sums(%in: memref<?xf32>, %out: memref<?xf16>, %start: f16, %from: index, %to: index, %by: index) -> f16 {
  %total = scf.for %i = %from to %to step %by iter_args(%held = %start) -> (f16) {
    memref.store %held, %out[%i] : memref<?xf16>
    %sample = memref.load %in[%i] : memref<?xf32>
    %wide = arith.extf %held : f16 to f32
    %more = arith.addf %wide, %sample : f32
    %short = arith.truncf %more : f32 to f16
    scf.yield %short : f16
  }
  return %total : f16
}

// CHECK: {{^// -+$}}
// -----

// A loop made of branches: the rounded value passes through the arguments of the head, the body, the latch and the exit.

// CHECK: @compound(
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: cf.cond_br
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: arith.mulf {{.*}} : f32
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
func.func @compound(%capital: f32, %rate: f32, %years: i32) -> f32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %start = arith.truncf %capital : f32 to f16
  cf.br ^head(%zero, %start : i32, f16)
^head(%year: i32, %held: f16):
  %again = arith.cmpi slt, %year, %years : i32
  cf.cond_br %again, ^body(%held : f16), ^exit(%held : f16)
^body(%now: f16):
  %wide = arith.extf %now : f16 to f32
  %grown = arith.mulf %wide, %rate : f32
  %short = arith.truncf %grown : f32 to f16
  cf.br ^latch(%short : f16)
^latch(%kept: f16):
  %next = arith.addi %year, %one : i32
  cf.br ^head(%next, %kept : i32, f16)
^exit(%last: f16):
  %end = arith.extf %last : f16 to f32
  return %end : f32
}

// CHECK: {{^// -+$}}
// -----

// The inner loop rounds the total in each iteration and the outer one only forwards it. Both carry f32, with the casts outside.

// CHECK: @grid_total(
// CHECK-NOT: arith.trunc
// CHECK: arith.extf
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: scf.for {{.*}} -> (f32)
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: scf.for {{.*}} -> (f32)
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK-COUNT-2: scf.yield {{.*}} : f32
// CHECK-NOT: arith.ext
// CHECK: %[[R:[^ ]+]] = arith.truncf
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: return %[[R]] :
// CHECK-NOT: {{arith.ext|arith.trunc}}
func.func @grid_total(%grid: memref<?x?xf32>, %rows: index, %columns: index, %start: f16) -> f16 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %rows step %c1 iter_args(%outer = %start) -> (f16) {
    %row = scf.for %j = %c0 to %columns step %c1 iter_args(%inner = %outer) -> (f16) {
      %cell = memref.load %grid[%i, %j] : memref<?x?xf32>
      %wide = arith.extf %inner : f16 to f32
      %more = arith.addf %wide, %cell : f32
      %short = arith.truncf %more : f32 to f16
      scf.yield %short : f16
    }
    scf.yield %row : f16
  }
  return %total : f16
}

// CHECK: {{^// -+$}}
// -----

// One rounded value is yielded in two places, whose initial values are rounded too. All readers widen, so no cast is left.

// CHECK: @two_taps(
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: scf.for {{.*}} -> (f32, f32)
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: %[[M:[^ ]+]] = arith.mulf
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: scf.yield %[[M]], %[[M]] : f32, f32
// CHECK-NOT: {{arith.ext|arith.trunc}}
func.func @two_taps(%x: f32, %y: f32, %from: index, %to: index, %by: index) -> (f32, f32) {
  %x0 = arith.truncf %x : f32 to bf16
  %y0 = arith.truncf %y : f32 to bf16
  %out:2 = scf.for %i = %from to %to step %by iter_args(%p = %x0, %q = %y0) -> (bf16, bf16) {
    %wide_p = arith.extf %p : bf16 to f32
    %wide_q = arith.extf %q : bf16 to f32
    %product = arith.mulf %wide_p, %wide_q : f32
    %short = arith.truncf %product : f32 to bf16
    scf.yield %short, %short : bf16, bf16
  }
  %first = arith.extf %out#0 : bf16 to f32
  %second = arith.extf %out#1 : bf16 to f32
  return %first, %second : f32, f32
}

// CHECK: {{^// -+$}}
// -----

// castopt.keep holds across control flow: on the narrowing that a loop yields, and on a branch, which keeps its type.
// Witness: both functions turn 2049 into 2048.

// CHECK: @marked_cast(
// CHECK: scf.for
// CHECK: %[[N:[^ ]+]] = arith.truncf {{.*}}castopt.keep
// CHECK: scf.yield %[[N]] : f16
// CHECK: @marked_branch(
// CHECK: %[[B:[^ ]+]] = scf.if {{.*}} -> (f16)
// CHECK: castopt.keep
// CHECK: arith.extf %[[B]] :
func.func @marked_cast(%start: f16, %step: f32, %from: index, %to: index, %by: index) -> f16 {
  %last = scf.for %i = %from to %to step %by iter_args(%held = %start) -> (f16) {
    %wide = arith.extf %held : f16 to f32
    %more = arith.addf %wide, %step : f32
    %short = arith.truncf %more {castopt.keep} : f32 to f16
    scf.yield %short : f16
  }
  return %last : f16
}
func.func @marked_branch(%which: i1, %a: f32, %b: f32) -> f32 {
  %picked = scf.if %which -> (f16) {
    %short_a = arith.truncf %a : f32 to f16
    scf.yield %short_a : f16
  } else {
    %short_b = arith.truncf %b : f32 to f16
    scf.yield %short_b : f16
  } {castopt.keep}
  %end = arith.extf %picked : f16 to f32
  return %end : f32
}

// CHECK: {{^// -+$}}
// -----

// The region of a shape constraint only forwards its value, so the round trip across its end goes.

// CHECK: @guarded_sum(
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: %[[R:[^ ]+]] = shape.assuming {{.*}} -> (tensor<?xf32>)
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: return %[[R]] :
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
func.func @guarded_sum(%same_size: !shape.witness, %a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %guarded = shape.assuming %same_size -> (tensor<?xf16>) {
    %sum = arith.addf %a, %b : tensor<?xf32>
    %short = arith.truncf %sum : tensor<?xf32> to tensor<?xf16>
    shape.assuming_yield %short : tensor<?xf16>
  }
  %wide = arith.extf %guarded : tensor<?xf16> to tensor<?xf32>
  return %wide : tensor<?xf32>
}

// CHECK: {{^// -+$}}
// -----

// A scan keeps its state in bf16 and computes in f32. The state is f32 in the condition, the body and the result.

// CHECK: @scan(
// CHECK-NOT: {{stablehlo.convert|bf16}}
// CHECK: stablehlo.while{{.*}}tensor<i32>, tensor<4xf32>
// CHECK-NOT: {{stablehlo.convert|bf16}}
// CHECK: stablehlo.tanh
// CHECK-NOT: {{stablehlo.convert|bf16}}
func.func @scan(%input: tensor<4xf32>, %trips: tensor<i32>) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %start = stablehlo.convert %input : (tensor<4xf32>) -> tensor<4xbf16>
  %out:2 = stablehlo.while(%i = %zero, %state = %start) : tensor<i32>, tensor<4xbf16>
  cond {
    %again = stablehlo.compare LT, %i, %trips, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %again : tensor<i1>
  } do {
    %wide = stablehlo.convert %state : (tensor<4xbf16>) -> tensor<4xf32>
    %bent = stablehlo.tanh %wide : tensor<4xf32>
    %short = stablehlo.convert %bent : (tensor<4xf32>) -> tensor<4xbf16>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %short : tensor<i32>, tensor<4xbf16>
  }
  %end = stablehlo.convert %out#1 : (tensor<4xbf16>) -> tensor<4xf32>
  return %end : tensor<4xf32>
}

// CHECK: {{^// -+$}}
// -----

// Each iteration widens one tile of an argument. Widening the whole before the loop removes nothing and takes more memory.
// Witness: 4096 wide elements would be live in place of 8.

// CHECK: @sum_of_tiles(
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: scf.for
// CHECK-NOT: arith.trunc
// CHECK: arith.extf {{.*}} : tensor<8xf16> to tensor<8xf32>
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: scf.yield
// CHECK-NOT: {{arith.ext|arith.trunc}}
func.func @sum_of_tiles(%x: tensor<4096xf16>, %start: tensor<8xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %size = arith.constant 4096 : index
  %total = scf.for %i = %c0 to %size step %c8 iter_args(%so_far = %start) -> (tensor<8xf32>) {
    %tile = tensor.extract_slice %x[%i] [8] [1] : tensor<4096xf16> to tensor<8xf16>
    %wide = arith.extf %tile : tensor<8xf16> to tensor<8xf32>
    %more = arith.addf %so_far, %wide : tensor<8xf32>
    scf.yield %more : tensor<8xf32>
  }
  return %total : tensor<8xf32>
}

// CHECK: {{^// -+$}}
// -----

// The loop fills an empty f16 tensor with rounded tiles, and the whole is widened. The tensor is f32 from the start.

// CHECK: @tiled_exponential(
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: %[[R:[^ ]+]] = scf.for {{.*}} -> (tensor<32xf32>)
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: tensor.insert_slice {{.*}} : tensor<8xf32> into tensor<32xf32>
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: return %[[R]] :
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
func.func @tiled_exponential(%x: tensor<32xf32>) -> tensor<32xf32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c32 = arith.constant 32 : index
  %blank = tensor.empty() : tensor<32xf16>
  %full = scf.for %i = %c0 to %c32 step %c8 iter_args(%partial = %blank) -> (tensor<32xf16>) {
    %tile = tensor.extract_slice %x[%i] [8] [1] : tensor<32xf32> to tensor<8xf32>
    %power = math.exp %tile : tensor<8xf32>
    %short = arith.truncf %power : tensor<8xf32> to tensor<8xf16>
    %more = tensor.insert_slice %short into %partial[%i] [8] [1] : tensor<8xf16> into tensor<32xf16>
    scf.yield %more : tensor<32xf16>
  }
  %wide = arith.extf %full : tensor<32xf16> to tensor<32xf32>
  return %wide : tensor<32xf32>
}

// CHECK: {{^// -+$}}
// -----

// As tiling leaves it: each thread's generic rounds into a slice of the shared output, and the whole is widened after.

// CHECK: @tiled_root(
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: %[[R:[^ ]+]] = scf.forall {{.*}} -> (tensor<4x8xf32>)
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: math.sqrt
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: tensor.parallel_insert_slice {{.*}} : tensor<8xf32> into tensor<4x8xf32>
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
// CHECK: return %[[R]] :
// CHECK-NOT: {{arith.ext|arith.trunc|f16}}
#each = affine_map<(d0) -> (d0)>
func.func @tiled_root(%x: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %blank = tensor.empty() : tensor<4x8xf16>
  %full = scf.forall (%i) in (4) shared_outs(%shared = %blank) -> (tensor<4x8xf16>) {
    %row = tensor.extract_slice %x[%i, 0] [1, 8] [1, 1] : tensor<4x8xf32> to tensor<8xf32>
    %place = tensor.extract_slice %shared[%i, 0] [1, 8] [1, 1] : tensor<4x8xf16> to tensor<8xf16>
    %done = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]} ins(%row : tensor<8xf32>) outs(%place : tensor<8xf16>) {
    ^bb0(%element: f32, %unused: f16):
      %root = math.sqrt %element : f32
      %short = arith.truncf %root : f32 to f16
      linalg.yield %short : f16
    } -> tensor<8xf16>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %done into %shared[%i, 0] [1, 8] [1, 1] : tensor<8xf16> into tensor<4x8xf16>
    }
  }
  %wide = arith.extf %full : tensor<4x8xf16> to tensor<4x8xf32>
  return %wide : tensor<4x8xf32>
}

// CHECK: {{^// -+$}}
// -----

// The level passes through both regions of the loop, in another position in each, and is rounded only to be carried.

// CHECK: @decay(
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: scf.while {{.*}} : (f32, i32) -> (i32, f32)
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: scf.condition{{.*}} : i32, f32
// CHECK-NOT: {{arith.ext|arith.trunc}}
// CHECK: scf.yield {{.*}} : f32, i32
// CHECK-NOT: {{arith.ext|arith.trunc}}
func.func @decay(%level: f32, %rate: f32, %trips: i32) -> f32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %start = arith.truncf %level : f32 to f16
  %out:2 = scf.while (%held = %start, %left = %trips) : (f16, i32) -> (i32, f16) {
    %again = arith.cmpi sgt, %left, %zero : i32
    scf.condition(%again) %left, %held : i32, f16
  } do {
  ^bb0(%count: i32, %now: f16):
    %wide = arith.extf %now : f16 to f32
    %less = arith.mulf %wide, %rate : f32
    %short = arith.truncf %less : f32 to f16
    %fewer = arith.subi %count, %one : i32
    scf.yield %short, %fewer : f16, i32
  }
  %end = arith.extf %out#1 : f16 to f32
  return %end : f32
}
