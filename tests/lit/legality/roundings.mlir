// RUN: castopt --pass='remove-redundant-casts' --split-input-file %s | FileCheck %s

// JAX ends a bias gradient with a sum of one element. Sums are widened only on request, and never become dots.

// CHECK: @bias_gradient_sum_stays_by_default(
// CHECK-NOT: stablehlo.dot
// CHECK: stablehlo.reduce{{.*}}(tensor<8x512x64xbf16>, tensor<bf16>) -> tensor<64xbf16>
// CHECK-NOT: stablehlo.dot
// CHECK: stablehlo.convert
// CHECK-NOT: stablehlo.dot
func.func @bias_gradient_sum_stays_by_default(%gradient: tensor<8x512x64xbf16>) -> tensor<64xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %total = stablehlo.reduce(%gradient init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<8x512x64xbf16>, tensor<bf16>) -> tensor<64xbf16>
  %kept = stablehlo.reshape %total : (tensor<64xbf16>) -> tensor<1x1x64xbf16>
  %same = stablehlo.reduce(%kept init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<1x1x64xbf16>, tensor<bf16>) -> tensor<64xbf16>
  %wide = stablehlo.convert %same : (tensor<64xbf16>) -> tensor<64xf32>
  return %wide : tensor<64xf32>
}

// CHECK: {{^// -+$}}
// -----

// The narrowing folds into the scalar constant. A buffer that only ever holds such constants can still be widened.

// CHECK: @llvm_stack_slot_that_holds_only_a_constant(
// CHECK-NOT: f16
// CHECK: llvm.mlir.constant(5.{{0*[eE]-0*1}} : f32)
// CHECK-NOT: f16
// CHECK: llvm.return
// CHECK-NOT: f16
llvm.func @llvm_stack_slot_that_holds_only_a_constant() -> f32 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %factor = llvm.mlir.constant(5.0e-01 : f32) : f32
  %slot = llvm.alloca %one x f16 : (i64) -> !llvm.ptr
  %short = llvm.fptrunc %factor : f32 to f16
  llvm.store %short, %slot : f16, !llvm.ptr
  %read = llvm.load %slot : !llvm.ptr -> f16
  %wide = llvm.fpext %read : f16 to f32
  llvm.return %wide : f32
}

// CHECK: {{^// -+$}}
// -----

// Rock's in-bounds accesses take no f64, so the buffer cannot be widened. The load may read another slot than the store.

// CHECK: @rock_buffer_takes_no_doubles(
// CHECK-NOT: xf64
// CHECK: rock.alloc() : memref<16xf32,
// CHECK-NOT: xf64
// CHECK: rock.in_bounds_load {{.*}} -> f32
// CHECK-NOT: xf64
func.func @rock_buffer_takes_no_doubles(%x: f64, %to: index, %from: index) -> f64 {
  %registers = rock.alloc() : memref<16xf32, #gpu.address_space<private>>
  %single = arith.truncf %x : f64 to f32
  rock.in_bounds_store %single -> %registers[%to] : f32 -> memref<16xf32, #gpu.address_space<private>>, index
  %read = rock.in_bounds_load %registers[%from] : memref<16xf32, #gpu.address_space<private>>, index -> f32
  %double = arith.extf %read : f32 to f64
  return %double : f64
}

// CHECK: {{^// -+$}}
// -----

// The segment sizes say that the third operand is a scale. Whether or not the result is widened, the scale is untouched.

// CHECK: @rock_gemm_scale_is_no_destination(
// CHECK: %[[S:[^ ]+]] = bufferization.alloc_tensor() : tensor<4x1xf8E8M0FNU>
// CHECK: "rock.gemm"({{%[^ ]+}}, {{%[^ ]+}}, %[[S]], %[[S]]) {{.*}} tensor<4x1xf8E8M0FNU>, tensor<4x1xf8E8M0FNU>) ->
func.func @rock_gemm_scale_is_no_destination(%lhs: tensor<4x32xf4E2M1FN>, %rhs: tensor<32x4xf4E2M1FN>) -> tensor<4x4xf32> {
  %scale = bufferization.alloc_tensor() : tensor<4x1xf8E8M0FNU>
  %product = "rock.gemm"(%lhs, %rhs, %scale, %scale) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>, quantBlockSize = 32 : i64}> : (tensor<4x32xf4E2M1FN>, tensor<32x4xf4E2M1FN>, tensor<4x1xf8E8M0FNU>, tensor<4x1xf8E8M0FNU>) -> tensor<4x4xf16>
  %wide = arith.extf %product : tensor<4x4xf16> to tensor<4x4xf32>
  return %wide : tensor<4x4xf32>
}

// CHECK: {{^// -+$}}
// -----

// The dot asks for an f16 accumulator, which is honoured like an explicit rounding mode.
// Witness: the sum 2048 + 1 is 2048, not 2049.

// CHECK: @stablehlo_dot_with_an_algorithm(
// CHECK: %[[D:[^ ]+]] = stablehlo.dot_general {{.*}}accumulation_type = f16{{.*}} -> tensor<4x4xf16>
// CHECK: stablehlo.convert %[[D]] :
func.func @stablehlo_dot_with_an_algorithm(%lhs: tensor<4x4xf16>, %rhs: tensor<4x4xf16>) -> tensor<4x4xf32> {
  %product = stablehlo.dot_general %lhs, %rhs, contracting_dims = [1] x [0], algorithm = <lhs_precision_type = f16, rhs_precision_type = f16, accumulation_type = f16, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> : (tensor<4x4xf16>, tensor<4x4xf16>) -> tensor<4x4xf16>
  %wide = stablehlo.convert %product : (tensor<4x4xf16>) -> tensor<4x4xf32>
  return %wide : tensor<4x4xf32>
}

// CHECK: {{^// -+$}}
// -----

// With a quantized right operand, StableHLO requires the result to have the weights' expressed type, here f16.

// CHECK: @stablehlo_dot_with_quantized_weights(
// CHECK: %[[D:[^ ]+]] = stablehlo.dot_general {{.*}} -> tensor<4x4xf16>
// CHECK: stablehlo.convert %[[D]] :
func.func @stablehlo_dot_with_quantized_weights(%x: tensor<4x4xf16>, %weights: tensor<4x4x!quant.uniform<i8:f16, 0.5>>) -> tensor<4x4xf32> {
  %product = stablehlo.dot_general %x, %weights, contracting_dims = [1] x [0] : (tensor<4x4xf16>, tensor<4x4x!quant.uniform<i8:f16, 0.5>>) -> tensor<4x4xf16>
  %wide = stablehlo.convert %product : (tensor<4x4xf16>) -> tensor<4x4xf32>
  return %wide : tensor<4x4xf32>
}

// CHECK: {{^// -+$}}
// -----

// In TOSA 1.0 a matmul of 8-bit floats gives f16 only, so it cannot take over the widening.

// CHECK: @tosa_matmul_of_eight_bit_floats(
// CHECK: %[[M:[^ ]+]] = tosa.matmul {{.*}} -> tensor<1x2x2xf16>
// CHECK: tosa.cast %[[M]] :
func.func @tosa_matmul_of_eight_bit_floats(%lhs: tensor<1x2x2xf8E4M3FN>, %rhs: tensor<1x2x2xf8E4M3FN>) -> tensor<1x2x2xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf8E4M3FN>}> : () -> tensor<1xf8E4M3FN>
  %product = tosa.matmul %lhs, %rhs, %zero, %zero : (tensor<1x2x2xf8E4M3FN>, tensor<1x2x2xf8E4M3FN>, tensor<1xf8E4M3FN>, tensor<1xf8E4M3FN>) -> tensor<1x2x2xf16>
  %wide = tosa.cast %product : (tensor<1x2x2xf16>) -> tensor<1x2x2xf32>
  return %wide : tensor<1x2x2xf32>
}
