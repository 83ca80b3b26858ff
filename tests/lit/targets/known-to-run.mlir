// RUN: castopt --pass=canonicalize --split-input-file --explain %s 2>%t | FileCheck %s --check-prefixes=CHECK,PORTABLE
// RUN: FileCheck %s --check-prefix=WHY --input-file=%t
// RUN: castopt --pass='canonicalize{target=xla-cpu}' --split-input-file %s | FileCheck %s --check-prefixes=CHECK,XLA
// RUN: castopt --pass='canonicalize{target=any}' --split-input-file %s | FileCheck %s --check-prefixes=CHECK,ANY

// IREE converts f8 to f32 and f32 to f16, and has no cast from f8 to f16.
// CHECK-LABEL: @f8_to_f16
// PORTABLE: %b = stablehlo.convert %a
// XLA: %b = stablehlo.convert %x
// ANY: %b = stablehlo.convert %x
// WHY: the back end iree does not run 'stablehlo.convert' from f8E5M2 to f16
func.func @f8_to_f16(%x: tensor<4xf8E5M2>) -> tensor<4xf16> {
  %a = stablehlo.convert %x : (tensor<4xf8E5M2>) -> tensor<4xf32>
  %b = stablehlo.convert %a : (tensor<4xf32>) -> tensor<4xf16>
  return %b : tensor<4xf16>
}

// -----

// A pair that the sweep ran is made.
// CHECK-LABEL: @f8_to_f32
// CHECK-NEXT: %b = stablehlo.convert %x
func.func @f8_to_f32(%x: tensor<4xf8E4M3FN>) -> tensor<4xf32> {
  %a = stablehlo.convert %x : (tensor<4xf8E4M3FN>) -> tensor<4xbf16>
  %b = stablehlo.convert %a : (tensor<4xbf16>) -> tensor<4xf32>
  return %b : tensor<4xf32>
}

// -----

// CHECK-LABEL: @mhlo_in_generic_form
// PORTABLE: %b = "mhlo.convert"(%a)
// ANY: %b = "mhlo.convert"(%x)
func.func @mhlo_in_generic_form(%x: tensor<4xf8E5M2>) -> tensor<4xf16> {
  %a = "mhlo.convert"(%x) : (tensor<4xf8E5M2>) -> tensor<4xf32>
  %b = "mhlo.convert"(%a) : (tensor<4xf32>) -> tensor<4xf16>
  return %b : tensor<4xf16>
}

// -----

// CHECK-LABEL: @type_that_was_not_swept
// PORTABLE: %b = stablehlo.convert %a
// ANY: %b = stablehlo.convert %x
// WHY: no back end is known to run 'stablehlo.convert' from f6E2M3FN to f32
func.func @type_that_was_not_swept(%x: tensor<4xf6E2M3FN>) -> tensor<4xf32> {
  %a = stablehlo.convert %x : (tensor<4xf6E2M3FN>) -> tensor<4xf16>
  %b = stablehlo.convert %a : (tensor<4xf16>) -> tensor<4xf32>
  return %b : tensor<4xf32>
}

// -----

// One width stands for all those between two usual ones.
// CHECK-LABEL: @odd_widths
// CHECK-NEXT: %b = arith.extsi %x : i12 to i48
func.func @odd_widths(%x: i12) -> i48 {
  %a = arith.extsi %x : i12 to i16
  %b = arith.extsi %a : i16 to i48
  return %b : i48
}

// -----

// Two casts that cancel leave nothing to run.
// CHECK-LABEL: @round_trip
// CHECK-NEXT: return %x
func.func @round_trip(%x: tensor<4xf6E2M3FN>) -> tensor<4xf6E2M3FN> {
  %a = stablehlo.convert %x : (tensor<4xf6E2M3FN>) -> tensor<4xf16>
  %b = stablehlo.convert %a : (tensor<4xf16>) -> tensor<4xf6E2M3FN>
  return %b : tensor<4xf6E2M3FN>
}

// -----

// MIGraphX is lowered to TOSA, whose lowering has no cast between two floats of one width.
// CHECK-LABEL: @migraphx_f16_to_bf16
// PORTABLE: %b = migraphx.convert %a
// ANY: %b = migraphx.convert %x
// WHY: does not run 'migraphx.convert' from f16 to bf16
func.func @migraphx_f16_to_bf16(%x: !migraphx.shaped<4xf16, 1>) -> !migraphx.shaped<4xbf16, 1> {
  %a = migraphx.convert %x : !migraphx.shaped<4xf16, 1> to !migraphx.shaped<4xf32, 1>
  %b = migraphx.convert %a : !migraphx.shaped<4xf32, 1> to !migraphx.shaped<4xbf16, 1>
  return %b : !migraphx.shaped<4xbf16, 1>
}

// -----

// IREE packs i4, and takes the wrong elements for a part that starts inside a byte. Placement knows; the fold across views must too.
// CHECK-LABEL: @main
// PORTABLE: stablehlo.dynamic_slice %bytes
// XLA: stablehlo.dynamic_slice %nibbles
// WHY: the back end iree does not run 'stablehlo.dynamic_slice' on i4
func.func public @main(%packed: tensor<6xi8>, %at: tensor<i32>) -> tensor<4xf32> {
  %pairs = stablehlo.bitcast_convert %packed : (tensor<6xi8>) -> tensor<6x2xi4>
  %nibbles = stablehlo.reshape %pairs : (tensor<6x2xi4>) -> tensor<12xi4>
  %bytes = stablehlo.convert %nibbles : (tensor<12xi4>) -> tensor<12xi8>
  %part = stablehlo.dynamic_slice %bytes, %at, sizes = [4] : (tensor<12xi8>, tensor<i32>) -> tensor<4xi8>
  %floats = stablehlo.convert %part : (tensor<4xi8>) -> tensor<4xf32>
  return %floats : tensor<4xf32>
}

// -----

// torch-mlir lowers a cast between two floats of 8 bits to an arith.extf, which does not verify.
// CHECK-LABEL: @torch_f8_to_f8
// PORTABLE: %r = torch.aten.to.dtype %a
// ANY: %r = torch.aten.to.dtype %x
func.func @torch_f8_to_f8(%x: !torch.vtensor<[4],f8E4M3FN>) -> !torch.vtensor<[4],f8E5M2> {
  %false = torch.constant.bool false
  %none = torch.constant.none
  %int6 = torch.constant.int 6
  %int23 = torch.constant.int 23
  %a = torch.aten.to.dtype %x, %int6, %false, %false, %none : !torch.vtensor<[4],f8E4M3FN>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[4],f32>
  %r = torch.aten.to.dtype %a, %int23, %false, %false, %none : !torch.vtensor<[4],f32>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[4],f8E5M2>
  return %r : !torch.vtensor<[4],f8E5M2>
}

// -----

// torch-mlir lowers aten.mul.Scalar to TOSA on si32, and not on si16.
// CHECK-LABEL: @torch_product_of_shorts
// PORTABLE: torch.aten.mul.Scalar %a
// ANY: torch.aten.mul.Scalar %x
// WHY: the back end torch-to-tosa does not run 'torch.aten.mul.Scalar' on si16
func.func @torch_product_of_shorts(%x: !torch.vtensor<[4],si16>) -> !torch.vtensor<[4],si16> {
  %false = torch.constant.bool false
  %none = torch.constant.none
  %int2 = torch.constant.int 2
  %int3 = torch.constant.int 3
  %a = torch.aten.to.dtype %x, %int3, %false, %false, %none : !torch.vtensor<[4],si16>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[4],si32>
  %s = torch.aten.mul.Scalar %a, %int3 : !torch.vtensor<[4],si32>, !torch.int -> !torch.vtensor<[4],si32>
  %r = torch.aten.to.dtype %s, %int2, %false, %false, %none : !torch.vtensor<[4],si32>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[4],si16>
  return %r : !torch.vtensor<[4],si16>
}

// -----

// AMD's back end widens bf16 only to f32.
// CHECK-LABEL: @triton_bf16_to_f64
// PORTABLE: %b = arith.extf %a
// ANY: %b = arith.extf %x
tt.func @triton_bf16_to_f64(%x: tensor<4xbf16>) -> tensor<4xf64> {
  %a = arith.extf %x : tensor<4xbf16> to tensor<4xf32>
  %b = arith.extf %a : tensor<4xf32> to tensor<4xf64>
  tt.return %b : tensor<4xf64>
}

// -----

// CHECK-LABEL: @bf16_to_f64_elsewhere
// CHECK-NEXT: %b = arith.extf %x
func.func @bf16_to_f64_elsewhere(%x: tensor<4xbf16>) -> tensor<4xf64> {
  %a = arith.extf %x : tensor<4xbf16> to tensor<4xf32>
  %b = arith.extf %a : tensor<4xf32> to tensor<4xf64>
  return %b : tensor<4xf64>
}

// -----

// CHECK-LABEL: @triton_f8_to_f64
// PORTABLE: %b = arith.extf %a
tt.func @triton_f8_to_f64(%x: tensor<4xf8E5M2>) -> tensor<4xf64> {
  %a = tt.fp_to_fp %x : tensor<4xf8E5M2> -> tensor<4xf32>
  %b = arith.extf %a : tensor<4xf32> to tensor<4xf64>
  tt.return %b : tensor<4xf64>
}

// -----

// On AMD, 472 gives 448 through f32, and NaN directly.
// CHECK-LABEL: @triton_f16_to_f8
// PORTABLE: %b = tt.fp_to_fp %a
// WHY: the back end gfx90a gives other values for 'tt.fp_to_fp' from f16 to f8E4M3FN
tt.func @triton_f16_to_f8(%x: tensor<4xf16>) -> tensor<4xf8E4M3FN> {
  %a = arith.extf %x : tensor<4xf16> to tensor<4xf32>
  %b = tt.fp_to_fp %a, rounding = rtne : tensor<4xf32> -> tensor<4xf8E4M3FN>
  tt.return %b : tensor<4xf8E4M3FN>
}

// -----

// The narrowing saturates, so infinity comes back as 57344. No target changes that.
// CHECK-LABEL: @triton_trip_of_an_infinity
// CHECK: tt.return %b
tt.func @triton_trip_of_an_infinity(%x: tensor<4xf8E5M2>) -> tensor<4xf8E5M2> {
  %a = tt.fp_to_fp %x : tensor<4xf8E5M2> -> tensor<4xf32>
  %b = tt.fp_to_fp %a, rounding = rtne : tensor<4xf32> -> tensor<4xf8E5M2>
  tt.return %b : tensor<4xf8E5M2>
}

// -----

// CHECK-LABEL: @triton_trip_without_infinities
// CHECK-NEXT: tt.return %x
tt.func @triton_trip_without_infinities(%x: tensor<4xf8E4M3FN>) -> tensor<4xf8E4M3FN> {
  %a = tt.fp_to_fp %x : tensor<4xf8E4M3FN> -> tensor<4xf32>
  %b = tt.fp_to_fp %a, rounding = rtne : tensor<4xf32> -> tensor<4xf8E4M3FN>
  tt.return %b : tensor<4xf8E4M3FN>
}
