// RUN: castopt --pass='demote-floats{ops=weights}' --split-input-file %s 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=SAID < %t

// CHECK-LABEL: @gathered
// CHECK-NEXT: dense<{{.*}}> : tensor<3x2xf16>
// CHECK-NEXT: dense<[0.1, 0.2]> : tensor<2xf32>
// CHECK-NEXT: stablehlo.dynamic_slice {{.*}} -> tensor<1x2xf16>
// CHECK-NEXT: stablehlo.reshape {{.*}} -> tensor<2xf16>
// CHECK-NEXT: stablehlo.convert
func.func @gathered(%at: tensor<i32>) -> tensor<2xf32> {
  %table = stablehlo.constant dense<[[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]]> : tensor<3x2xf32>
  %bias = stablehlo.constant dense<[0.1, 0.2]> : tensor<2xf32>
  %rows = stablehlo.dynamic_slice %table, %at, %at, sizes = [1, 2] : (tensor<3x2xf32>, tensor<i32>, tensor<i32>) -> tensor<1x2xf32>
  %row = stablehlo.reshape %rows : (tensor<1x2xf32>) -> tensor<2xf32>
  %y = stablehlo.add %row, %bias : tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// Tied weights name one resource twice.
// CHECK-LABEL: @tied
// CHECK-COUNT-2: dense_resource<table_f16> : tensor<2x2xf16>
// CHECK: builtin: {
// CHECK-NEXT: table_f16: "0x04000000003C004000420044"
// CHECK-NOT: table:
func.func @tied() -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %a = arith.constant dense_resource<table> : tensor<2x2xf32>
  %b = arith.constant dense_resource<table> : tensor<2x2xf32>
  return %a, %b : tensor<2x2xf32>, tensor<2x2xf32>
}
{-# dialect_resources: { builtin: { table: "0x040000000000803F000000400000404000008040" } } #-}

// -----

// CHECK-LABEL: @tied_to_a_marked_op
// CHECK: table: "0x040000000000803F000000400000404000008040",
// CHECK: table_f16: "0x04000000003C004000420044"
func.func @tied_to_a_marked_op() -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %a = arith.constant dense_resource<table> : tensor<2x2xf32>
  %b = arith.constant dense_resource<table> : tensor<2x2xf32>
  %c = arith.negf %b {castopt.wide} : tensor<2x2xf32>
  return %a, %c : tensor<2x2xf32>, tensor<2x2xf32>
}
{-# dialect_resources: { builtin: { table: "0x040000000000803F000000400000404000008040" } } #-}

// -----

// CHECK: util.global private @own = dense<"0x003C004000420044"> : tensor<2x2xf16>
// CHECK: util.global private @outside = #stream.parameter.named<"model"::"w"> : tensor<2x2xf32>
// SAID: warning: this weight cannot be rewritten, so it is cast where it is loaded: the file does not hold the elements
util.global private @own = dense<"0x0000803F000000400000404000008040"> : tensor<2x2xf32>
util.global private @outside = #stream.parameter.named<"model"::"w"> : tensor<2x2xf32>
func.func @globals() -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %a = util.global.load @own : tensor<2x2xf32>
  %b = util.global.load @outside : tensor<2x2xf32>
  return %a, %b : tensor<2x2xf32>, tensor<2x2xf32>
}

// -----

// CHECK: memref.global "private" constant @w : memref<2x2xf16>
// CHECK: %x = memref.load {{.*}} : memref<2x2xf16>
// CHECK-NEXT: arith.extf %x
memref.global "private" constant @w : memref<2x2xf32> = dense<[[0.1, 0.2], [0.3, 0.4]]>
func.func @buffer(%i: index) -> f32 {
  %w = memref.get_global @w : memref<2x2xf32>
  %x = memref.load %w[%i, %i] : memref<2x2xf32>
  return %x : f32
}

// -----

// CHECK-LABEL: @no_weights
// CHECK-NEXT: return %x
// SAID: warning: demote-floats found nothing to demote
func.func @no_weights(%x: f32) -> f32 {
  return %x : f32
}
