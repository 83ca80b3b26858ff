// RUN: castopt --pass='fold-constant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: a constant has no defined value in i8
func.func @f() {
  %w = arith.constant 300.0 : f32
  %a = arith.fptosi %w : f32 to i8
  return
}

// -----

// CHECK: has no defined value in f8E4M3FN
func.func @f() {
  %w = arith.constant dense<[1.0, 500.0]> : tensor<2xf32>
  %a = arith.truncf %w : tensor<2xf32> to tensor<2xf8E4M3FN>
  return
}

// -----

// CHECK: has no defined value in i64
func.func @f() {
  %w = arith.constant 4294967296 : index
  %a = arith.index_cast %w : index to i64
  return
}

// -----

// CHECK: the weights would grow from f16 to f32
func.func @f() {
  %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf16>
  %a = arith.extf %w : tensor<2xf16> to tensor<2xf32>
  return
}

// -----

// CHECK: 'test.use' uses the elements as f32
func.func @f() {
  %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %a = arith.truncf %w : tensor<2xf32> to tensor<2xf16>
  "test.use"(%w) : (tensor<2xf32>) -> ()
  return
}

// -----

// CHECK: the constant is also cast in another way
func.func @f() {
  %w = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %a = arith.truncf %w : tensor<2xf32> to tensor<2xf16>
  %b = arith.truncf %w : tensor<2xf32> to tensor<2xbf16>
  return
}

// -----

// CHECK: the file does not hold the resource '__elided__'
func.func @f() {
  %w = arith.constant dense_resource<__elided__> : tensor<2xf32>
  %a = arith.truncf %w : tensor<2xf32> to tensor<2xf16>
  return
}

// -----

// CHECK: another op uses the resource 'w' as it is
func.func @f() {
  %w = arith.constant dense_resource<w> : tensor<2xf32>
  %a = arith.truncf %w : tensor<2xf32> to tensor<2xf16>
  %repeat = arith.constant dense_resource<w> : tensor<2xf32>
  return
}
{-# dialect_resources: {builtin: {w: "0x040000000000803F000020C0"}} #-}

// -----

// CHECK: the constant's data does not match its type
func.func @f() {
  %w = arith.constant dense_resource<w> : tensor<3xf32>
  %a = arith.truncf %w : tensor<3xf32> to tensor<3xf16>
  return
}
{-# dialect_resources: {builtin: {w: "0x040000000000803F000020C0"}} #-}

// -----

// CHECK: versions of MLIR differ in how they pack i1 elements
func.func @f() {
  %w = arith.constant dense<"0x0102"> : tensor<2xi8>
  %a = arith.trunci %w : tensor<2xi8> to tensor<2xi1>
  return
}

// -----

// CHECK: the constant's value is written in a form that is not read
func.func @f() {
  %w = arith.constant sparse<[[0]], [1.0]> : tensor<2xf32>
  %a = arith.truncf %w : tensor<2xf32> to tensor<2xf16>
  return
}

// -----

// CHECK: the constant does not hold plain numbers of its result's type
func.func @f() {
  %w = llvm.mlir.constant(1.0 : f8E5M2) : i8
  %a = llvm.sext %w : i8 to i32
  return
}

// -----

// CHECK: 'arith.constant' may not take ui8
func.func @f() {
  %w = arith.constant dense<1> : tensor<i32>
  %a = stablehlo.convert %w : (tensor<i32>) -> tensor<ui8>
  return
}

// -----

// CHECK: castopt.keep protects it
func.func @f() {
  %w = arith.constant {castopt.keep} 1 : i8
  %a = arith.extsi %w : i8 to i32
  return
}

// -----

// CHECK: the global is public
memref.global constant @table : memref<2xf32> = dense<[1.0, 2.0]>
func.func @f(%i: index) -> f16 {
  %m = memref.get_global @table : memref<2xf32>
  %x = memref.load %m[%i] : memref<2xf32>
  %n = arith.truncf %x : f32 to f16
  return %n : f16
}

// -----

// CHECK: its operand is stored as f32 by 'memref.get_global'
memref.global "private" @mutable : memref<2xf32> = dense<[1.0, 2.0]>
func.func @f(%i: index) -> f16 {
  %m = memref.get_global @mutable : memref<2xf32>
  %x = memref.load %m[%i] : memref<2xf32>
  %n = arith.truncf %x : f32 to f16
  return %n : f16
}
