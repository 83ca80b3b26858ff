// DEFINE: %{target} = portable
// DEFINE: %{run} = castopt --pass='remove-redundant-casts{target=%{target} min-bits=8 integers=true}' %s
// RUN: %{run} | FileCheck %s --check-prefixes=CHECK,XLA,IREE,BOTH
// RUN: %{run} --explain -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY
// REDEFINE: %{target} = xla-cpu
// RUN: %{run} | FileCheck %s --check-prefixes=CHECK,XLA,NO-IREE,BOTH
// REDEFINE: %{target} = iree
// RUN: %{run} | FileCheck %s --check-prefixes=CHECK,NO-XLA,IREE,BOTH
// REDEFINE: %{target} = any
// RUN: %{run} | FileCheck %s --check-prefix=ANY
// Which contractions keep a narrow result on each target. XLA and IREE mark what holds if the target includes that
// back end, and NO-XLA and NO-IREE what holds if it does not.

// ANY-NOT: stablehlo.convert

// CHECK-LABEL: @bf16_matrices(
// XLA: stablehlo.convert
// NO-XLA-NOT: stablehlo.convert
// WHY: XLA's CPU back end may fail to run a bf16 dot with an f32 result
func.func @bf16_matrices(%a: tensor<4x8xbf16>, %b: tensor<8x6xbf16>) -> tensor<4x6xf32> {
  %r = stablehlo.dot %a, %b : (tensor<4x8xbf16>, tensor<8x6xbf16>) -> tensor<4x6xbf16>
  %w = stablehlo.convert %r : (tensor<4x6xbf16>) -> tensor<4x6xf32>
  return %w : tensor<4x6xf32>
}

// CHECK-LABEL: @small_matrices(
// CHECK-NOT: stablehlo.convert
func.func @small_matrices(%a: tensor<7x7xbf16>, %b: tensor<7x7xbf16>) -> tensor<7x7xf32> {
  %r = stablehlo.dot %a, %b : (tensor<7x7xbf16>, tensor<7x7xbf16>) -> tensor<7x7xbf16>
  %w = stablehlo.convert %r : (tensor<7x7xbf16>) -> tensor<7x7xf32>
  return %w : tensor<7x7xf32>
}

// CHECK-LABEL: @small_sizes_of_higher_rank(
// XLA: stablehlo.convert
// NO-XLA-NOT: stablehlo.convert
// WHY: XLA's CPU back end may fail to run a bf16 dot with an f32 result
func.func @small_sizes_of_higher_rank(%a: tensor<4x4x4xbf16>, %b: tensor<4x4xbf16>) -> tensor<4x4x4xf32> {
  %r = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0] : (tensor<4x4x4xbf16>, tensor<4x4xbf16>) -> tensor<4x4x4xbf16>
  %w = stablehlo.convert %r : (tensor<4x4x4xbf16>) -> tensor<4x4x4xf32>
  return %w : tensor<4x4x4xf32>
}

// CHECK-LABEL: @dynamic_rows(
// XLA: stablehlo.convert
// NO-XLA-NOT: stablehlo.convert
// WHY: XLA's CPU back end may fail to run a bf16 dot with an f32 result
func.func @dynamic_rows(%a: tensor<?x4xbf16>, %b: tensor<4x4xbf16>) -> tensor<?x4xf32> {
  %r = stablehlo.dot %a, %b : (tensor<?x4xbf16>, tensor<4x4xbf16>) -> tensor<?x4xbf16>
  %w = stablehlo.convert %r : (tensor<?x4xbf16>) -> tensor<?x4xf32>
  return %w : tensor<?x4xf32>
}

// CHECK-LABEL: @unranked(
// XLA: stablehlo.convert
// NO-XLA-NOT: stablehlo.convert
// WHY: XLA's CPU back end may fail to run a bf16 dot with an f32 result
func.func @unranked(%a: tensor<*xbf16>, %b: tensor<*xbf16>) -> tensor<*xf32> {
  %r = stablehlo.dot %a, %b : (tensor<*xbf16>, tensor<*xbf16>) -> tensor<*xbf16>
  %w = stablehlo.convert %r : (tensor<*xbf16>) -> tensor<*xf32>
  return %w : tensor<*xf32>
}

// CHECK-LABEL: @one_row(
// CHECK-NOT: stablehlo.convert
func.func @one_row(%a: tensor<1x64xbf16>, %b: tensor<64x64xbf16>) -> tensor<1x64xf32> {
  %r = stablehlo.dot %a, %b : (tensor<1x64xbf16>, tensor<64x64xbf16>) -> tensor<1x64xbf16>
  %w = stablehlo.convert %r : (tensor<1x64xbf16>) -> tensor<1x64xf32>
  return %w : tensor<1x64xf32>
}

// CHECK-LABEL: @f16_matrices(
// CHECK-NOT: stablehlo.convert
func.func @f16_matrices(%a: tensor<64x64xf16>, %b: tensor<64x64xf16>) -> tensor<64x64xf32> {
  %r = stablehlo.dot %a, %b : (tensor<64x64xf16>, tensor<64x64xf16>) -> tensor<64x64xf16>
  %w = stablehlo.convert %r : (tensor<64x64xf16>) -> tensor<64x64xf32>
  return %w : tensor<64x64xf32>
}

// CHECK-LABEL: @narrowed_wide_dot(
// XLA: stablehlo.convert
// NO-XLA-NOT: stablehlo.convert
// WHY: XLA's CPU back end may need this narrowing
func.func @narrowed_wide_dot(%a: tensor<16x8xbf16>, %b: tensor<8x32xbf16>) -> tensor<16x32xf32> {
  %d = stablehlo.dot %a, %b : (tensor<16x8xbf16>, tensor<8x32xbf16>) -> tensor<16x32xf32>
  %r = stablehlo.convert %d : (tensor<16x32xf32>) -> tensor<16x32xbf16>
  %w = stablehlo.convert %r : (tensor<16x32xbf16>) -> tensor<16x32xf32>
  return %w : tensor<16x32xf32>
}

// CHECK-LABEL: @narrowed_wide_f16_dot(
// CHECK-NOT: stablehlo.convert
func.func @narrowed_wide_f16_dot(%a: tensor<16x8xf16>, %b: tensor<8x32xf16>) -> tensor<16x32xf32> {
  %d = stablehlo.dot %a, %b : (tensor<16x8xf16>, tensor<8x32xf16>) -> tensor<16x32xf32>
  %r = stablehlo.convert %d : (tensor<16x32xf32>) -> tensor<16x32xf16>
  %w = stablehlo.convert %r : (tensor<16x32xf16>) -> tensor<16x32xf32>
  return %w : tensor<16x32xf32>
}

// CHECK-LABEL: @i8_matrices(
// BOTH: stablehlo.convert
// WHY: an 8-bit dot may run several times slower
func.func @i8_matrices(%a: tensor<8x64xi8>, %b: tensor<64x64xi8>) -> tensor<8x64xi32> {
  %r = stablehlo.dot %a, %b : (tensor<8x64xi8>, tensor<64x64xi8>) -> tensor<8x64xi8>
  %w = stablehlo.convert %r : (tensor<8x64xi8>) -> tensor<8x64xi32>
  return %w : tensor<8x64xi32>
}

// CHECK-LABEL: @f8E5M2_matrices(
// BOTH: stablehlo.convert
// WHY: an 8-bit dot may run several times slower
func.func @f8E5M2_matrices(%a: tensor<8x64xf8E5M2>, %b: tensor<64x64xf8E5M2>) -> tensor<8x64xf32> {
  %r = stablehlo.dot %a, %b : (tensor<8x64xf8E5M2>, tensor<64x64xf8E5M2>) -> tensor<8x64xf8E5M2>
  %w = stablehlo.convert %r : (tensor<8x64xf8E5M2>) -> tensor<8x64xf32>
  return %w : tensor<8x64xf32>
}

// CHECK-LABEL: @grouped_convolution(
// IREE: stablehlo.convert
// NO-IREE-NOT: stablehlo.convert
// WHY: IREE may fail to compile a grouped convolution
func.func @grouped_convolution(%a: tensor<1x6x8xbf16>, %b: tensor<3x1x8xbf16>) -> tensor<1x4x8xf32> {
  %r = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 8 : i64} : (tensor<1x6x8xbf16>, tensor<3x1x8xbf16>) -> tensor<1x4x8xbf16>
  %w = stablehlo.convert %r : (tensor<1x4x8xbf16>) -> tensor<1x4x8xf32>
  return %w : tensor<1x4x8xf32>
}

// CHECK-LABEL: @plain_convolution(
// CHECK-NOT: stablehlo.convert
func.func @plain_convolution(%a: tensor<1x6x8xbf16>, %b: tensor<3x8x8xbf16>) -> tensor<1x4x8xf32> {
  %r = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x6x8xbf16>, tensor<3x8x8xbf16>) -> tensor<1x4x8xbf16>
  %w = stablehlo.convert %r : (tensor<1x4x8xbf16>) -> tensor<1x4x8xf32>
  return %w : tensor<1x4x8xf32>
}

// CHECK-LABEL: @large_and_mostly_dropped(
// IREE: stablehlo.convert
// NO-IREE-NOT: stablehlo.convert
// WHY: IREE would write all of this large result wide
func.func @large_and_mostly_dropped(%a: tensor<1024x8xf16>, %b: tensor<8x1024xf16>) -> tensor<2x1024xf32> {
  %d = stablehlo.dot %a, %b : (tensor<1024x8xf16>, tensor<8x1024xf16>) -> tensor<1024x1024xf16>
  %t = stablehlo.reverse %d, dims = [0] : tensor<1024x1024xf16>
  %r = stablehlo.slice %t [0:2, 0:1024] : (tensor<1024x1024xf16>) -> tensor<2x1024xf16>
  %w = stablehlo.convert %r : (tensor<2x1024xf16>) -> tensor<2x1024xf32>
  return %w : tensor<2x1024xf32>
}

// CHECK-LABEL: @large_and_half_kept(
// CHECK-NOT: stablehlo.convert
func.func @large_and_half_kept(%a: tensor<1024x8xf16>, %b: tensor<8x1024xf16>) -> tensor<512x1024xf32> {
  %d = stablehlo.dot %a, %b : (tensor<1024x8xf16>, tensor<8x1024xf16>) -> tensor<1024x1024xf16>
  %t = stablehlo.reverse %d, dims = [0] : tensor<1024x1024xf16>
  %r = stablehlo.slice %t [0:512, 0:1024] : (tensor<1024x1024xf16>) -> tensor<512x1024xf16>
  %w = stablehlo.convert %r : (tensor<512x1024xf16>) -> tensor<512x1024xf32>
  return %w : tensor<512x1024xf32>
}

// CHECK-LABEL: @not_large_and_mostly_dropped(
// CHECK-NOT: stablehlo.convert
func.func @not_large_and_mostly_dropped(%a: tensor<1023x8xf16>, %b: tensor<8x1024xf16>) -> tensor<2x1024xf32> {
  %d = stablehlo.dot %a, %b : (tensor<1023x8xf16>, tensor<8x1024xf16>) -> tensor<1023x1024xf16>
  %t = stablehlo.reverse %d, dims = [0] : tensor<1023x1024xf16>
  %r = stablehlo.slice %t [0:2, 0:1024] : (tensor<1023x1024xf16>) -> tensor<2x1024xf16>
  %w = stablehlo.convert %r : (tensor<2x1024xf16>) -> tensor<2x1024xf32>
  return %w : tensor<2x1024xf32>
}
