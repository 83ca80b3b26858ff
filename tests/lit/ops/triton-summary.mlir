// RUN: castopt --summary %s -o /dev/null 2>&1 | FileCheck %s

// CHECK-DAG: tt.fp_to_fp f8E4M3FN to f32
// CHECK-DAG: tt.fp_to_fp f32 to f8E4M3FN
tt.func @scale(%x: tensor<16xf8E4M3FN>, %scale: tensor<16xf32>) -> tensor<16xf8E4M3FN> {
  %wide = tt.fp_to_fp %x : tensor<16xf8E4M3FN> -> tensor<16xf32>
  %scaled = arith.mulf %wide, %scale : tensor<16xf32>
  %small = tt.fp_to_fp %scaled, rounding = rtne : tensor<16xf32> -> tensor<16xf8E4M3FN>
  tt.return %small : tensor<16xf8E4M3FN>
}
