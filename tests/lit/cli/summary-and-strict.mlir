// RUN: castopt --pass=canonicalize --summary %s -o %t 2>&1 | FileCheck %s
// RUN: not castopt --strict --summary %s 2>&1 | FileCheck %s --check-prefix=STRICT

// CHECK: kind before after bytes before bytes after
// CHECK-NEXT: arith.extf f16 to f32 1 0 2,000 0
// CHECK-NEXT: arith.extf f16 to f64 0 1 0 2,000
// CHECK-NEXT: arith.extf f32 to f64 1 0 4,000 0
// CHECK-NEXT: total 2 1 6,000 2,000
// CHECK: loom.far x1, first at {{.*}}:17:3
// CHECK-NEXT: loom.weave x1
// STRICT-NOT: loom.far
// STRICT: summary-and-strict.mlir:18:3: error: 'loom.weave' is not understood, and is next to the cast at line 16
// STRICT-NOT: every op was understood
func.func @f(%x: tensor<1000xf16>) {
  %a = arith.extf %x : tensor<1000xf16> to tensor<1000xf32>
  %b = arith.extf %a : tensor<1000xf32> to tensor<1000xf64>
  loom.far %x
  loom.weave %b
  return
}
