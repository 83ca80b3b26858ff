// RUN: castopt --pass='fold-constant-casts' --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// CHECK-LABEL: @scalars
// CHECK-NEXT: arith.constant true
// CHECK-NEXT: arith.constant -1 : i32
// CHECK-NEXT: arith.constant 3.381660e+07 : bf16
// CHECK-NEXT: arith.constant 0.123456791 : f32
// CHECK-NEXT: arith.constant 0x7C00 : f16
// CHECK-NEXT: arith.constant -7 : index
// CHECK-NEXT: llvm.mlir.constant(3.200000e+01 : f32) : f32
// CHECK-NEXT: "test.use"
// WHY: by fold-constant-cast (exact)
func.func @scalars() {
  %three = arith.constant 3 : i8
  %a = arith.trunci %three : i8 to i1
  %yes = arith.constant true
  %b = arith.extsi %yes : i1 to i32
  %big = arith.constant 33685505 : i64
  %c = arith.sitofp %big : i64 to bf16
  %long = arith.constant 0.1234567891234 : f64
  %d = arith.truncf %long : f64 to f32
  %huge = arith.constant 7.0e4 : f32
  %e = arith.truncf %huge : f32 to f16
  %minus = arith.constant -7 : i8
  %f = arith.index_cast %minus : i8 to index
  %size = llvm.mlir.constant(32 : index) : i64
  %g = llvm.sitofp %size : i64 to f32
  "test.use"(%a, %b, %c, %d, %e, %f, %g) : (i1, i32, bf16, f32, f16, index, f32) -> ()
  return
}

// -----

// CHECK-LABEL: @hex_after_a_view
// CHECK-NEXT: stablehlo.constant dense<"0x803F20C0"> : tensor<1x2xbf16>
// CHECK-NEXT: stablehlo.transpose {{.*}} -> tensor<2x1xbf16>
// CHECK-NEXT: return
func.func @hex_after_a_view() -> tensor<2x1xbf16> {
  %w = stablehlo.constant dense<"0x0000803F000020C0"> : tensor<1x2xf32>
  %t = stablehlo.transpose %w, dims = [1, 0] : (tensor<1x2xf32>) -> tensor<2x1xf32>
  %n = stablehlo.convert %t : (tensor<2x1xf32>) -> tensor<2x1xbf16>
  return %n : tensor<2x1xbf16>
}

// -----

// CHECK: memref.global "private" constant @table : memref<2xf16> = dense<[2.048000e+03, 5.000000e-01]>
// CHECK-NOT: f32
// CHECK: return
memref.global "private" constant @table : memref<2xf32> = dense<[2049.0, 0.5]>
func.func @global(%i: index) -> f16 {
  %m = memref.get_global @table : memref<2xf32>
  %x = memref.load %m[%i] : memref<2xf32>
  %n = arith.truncf %x : f32 to f16
  return %n : f16
}

// -----

// CHECK-LABEL: @torch
// CHECK-NEXT: torch.vtensor.literal(dense<[1.000000e+00, 2.560000e+02]> : tensor<2xbf16>) : !torch.vtensor<[2],bf16>
// CHECK-NEXT: return
func.func @torch() -> !torch.vtensor<[2],bf16> {
  %w = torch.vtensor.literal(dense<[1.0, 257.0]> : tensor<2xf32>) : !torch.vtensor<[2],f32>
  %dtype = torch.constant.int 15
  %n = torch.prims.convert_element_type %w, %dtype : !torch.vtensor<[2],f32>, !torch.int -> !torch.vtensor<[2],bf16>
  return %n : !torch.vtensor<[2],bf16>
}
