// RUN: castopt --pass='canonicalize{target=any}' %s | FileCheck %s
// RUN: castopt --pass='canonicalize{target=any narrow-ops=true}' --disable-rule=narrow-monotone-ops %s | FileCheck %s
// RUN: castopt --pass='canonicalize{target=any}' --disable-rule=narrow-monotone-ops %s | FileCheck %s --check-prefix=OFF
// RUN: castopt --pass='canonicalize{narrow-ops=true}' %s | FileCheck %s --check-prefix=OFF
// Both rules that narrow a maximum agree on the target. LLVM has no maximum in f80.

// CHECK-LABEL: @maximum_in_extended_precision{{[(]}}
// CHECK-NEXT: arith.maximumf %x, %y : f80
// CHECK-NEXT: return
// OFF: arith.maximumf %a, %b : f128
func.func @maximum_in_extended_precision(%x: f80, %y: f80) -> f80 {
  %a = arith.extf %x : f80 to f128
  %b = arith.extf %y : f80 to f128
  %larger = arith.maximumf %a, %b : f128
  %narrow = arith.truncf %larger : f128 to f80
  return %narrow : f80
}
