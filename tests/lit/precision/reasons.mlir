// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: through i8 wraps or quantises{{.*}}integers=true}' removes it
func.func @f(%x: i32) -> i32 {
  %a = arith.trunci %x : i32 to i8
  %b = arith.extsi %a : i8 to i32
  return %b : i32
}

// -----

// CHECK: through f4E2M1FN is quantisation{{.*}}min-bits=4}' removes it
func.func @f(%x: f32) -> f32 {
  %a = arith.truncf %x : f32 to f4E2M1FN
  %b = arith.extf %a : f4E2M1FN to f32
  return %b : f32
}

// -----

// CHECK: f8E8M0FNU is a scale
func.func @f(%x: f32) -> f32 {
  %a = arith.truncf %x : f32 to f8E8M0FNU
  %b = arith.extf %a : f8E8M0FNU to f32
  return %b : f32
}

// -----

// CHECK: the narrowing asks for the rounding mode upward
func.func @f(%x: f32) -> f32 {
  %a = arith.truncf %x upward : f32 to f16
  %b = arith.extf %a : f16 to f32
  return %b : f32
}

// -----

// CHECK: f16 to f32: castopt.keep protects it
func.func @f(%x: f32) -> f32 {
  %a = arith.truncf %x {castopt.keep} : f32 to f16
  %b = arith.extf %a : f16 to f32
  return %b : f32
}

// -----

// CHECK: the narrowing rounds a constant
func.func @f() {
  %c = arith.constant dense_resource<__elided__> : tensor<2x2xf32>
  %p = arith.truncf %c : tensor<2x2xf32> to tensor<2x2xf16>
  %w = arith.extf %p : tensor<2x2xf16> to tensor<2x2xf32>
  return
}

// -----

// CHECK: this is how a contraction of f16 values is written
func.func @f(%x: f32, %y: f32, %m: memref<f32>) {
  %n = arith.truncf %x : f32 to f16
  %w = arith.extf %n : f16 to f32
  %p = arith.mulf %w, %y : f32
  %old = memref.load %m[] : memref<f32>
  %s = arith.addf %old, %p : f32
  memref.store %s, %m[] : memref<f32>
  return
}

// -----

// CHECK: the back end mlir does not run 'arith.negf' on f8E5M2
func.func @f(%x: f8E5M2) {
  %w = arith.extf %x : f8E5M2 to f32
  %m = arith.negf %w : f32
  %n = arith.truncf %m : f32 to f8E5M2
  return
}

// -----

// CHECK: an accumulator has at most 32 bits
func.func @f(%a: tensor<2x2xf32>) {
  %p = stablehlo.dot %a, %a : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %w = arith.extf %p : tensor<2x2xf32> to tensor<2x2xf64>
  return
}

// -----

// CHECK: 'tosa.matmul' cannot accumulate these inputs in f32
func.func @f(%a: tensor<1x2x2xf8E5M2>) {
  %p = tosa.matmul %a, %a : (tensor<1x2x2xf8E5M2>, tensor<1x2x2xf8E5M2>) -> tensor<1x2x2xf16>
  %w = tosa.cast %p : (tensor<1x2x2xf16>) -> tensor<1x2x2xf32>
  return
}

// -----

// CHECK: 'rock.gemm' combines its result with what its f16 destination holds
func.func @f(%a: tensor<2x2xf16>) {
  %e = tensor.empty() : tensor<2x2xf16>
  %p = rock.gemm %e = %a * %a storeMethod = atomic_max : tensor<2x2xf16> = tensor<2x2xf16> * tensor<2x2xf16> -> tensor<2x2xf16>
  %w = arith.extf %p : tensor<2x2xf16> to tensor<2x2xf32>
  return
}

// -----

// CHECK: 'rock.gemm' writes into a tensor for which no empty one
func.func @f(%a: tensor<2x2xf16>) {
  %p = rock.gemm %a = %a * %a storeMethod = set : tensor<2x2xf16> = tensor<2x2xf16> * tensor<2x2xf16> -> tensor<2x2xf16>
  %w = arith.extf %p : tensor<2x2xf16> to tensor<2x2xf32>
  return
}

// -----

// CHECK: computed in f16 by 'rock.attention'
func.func @f(%a: tensor<2x2xf16>) {
  %o, %p = rock.attention{ qk = %a * %a : tensor<2x2xf16>, tensor<2x2xf16> softmax(qk) * %a : tensor<2x2xf16> } -> tensor<2x2xf16>, tensor<2x2xf16>
  %w = arith.extf %p : tensor<2x2xf16> to tensor<2x2xf32>
  return
}

// -----

// CHECK: some of the elements arrive as f16, in the argument %a
func.func @f(%a: tensor<2x2xf16>) {
  %p = linalg.matmul ins(%a, %a : tensor<2x2xf16>, tensor<2x2xf16>) outs(%a : tensor<2x2xf16>) -> tensor<2x2xf16>
  %w = arith.extf %p : tensor<2x2xf16> to tensor<2x2xf32>
  return
}

// -----

// CHECK: no fewer casts would be left
func.func @f(%a: tensor<2x2xf16>) {
  %p = stablehlo.dot %a, %a : (tensor<2x2xf16>, tensor<2x2xf16>) -> tensor<2x2xf16>
  %w = stablehlo.convert %p : (tensor<2x2xf16>) -> tensor<2x2xf64>
  "test.use"(%p) : (tensor<2x2xf16>) -> ()
  return
}

// -----

// CHECK: a bound of 'torch.aten.clamp' is not a constant that both f16 and f32 hold
func.func @torch_clamp(%x: !torch.vtensor<[4],f32>, %half: !torch.int, %single: !torch.int) -> !torch.vtensor<[4],f32> {
  %none = torch.constant.none
  %top = torch.constant.float 0.1
  %n = torch.prims.convert_element_type %x, %half : !torch.vtensor<[4],f32>, !torch.int -> !torch.vtensor<[4],f16>
  %r = torch.aten.clamp %n, %none, %top : !torch.vtensor<[4],f16>, !torch.none, !torch.float -> !torch.vtensor<[4],f16>
  %w = torch.prims.convert_element_type %r, %single : !torch.vtensor<[4],f16>, !torch.int -> !torch.vtensor<[4],f32>
  return %w : !torch.vtensor<[4],f32>
}
