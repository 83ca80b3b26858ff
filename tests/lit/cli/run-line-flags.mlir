// RUN: castopt --canonicalize --split-input-file='// ====' --verify-each --verify-roundtrip --mlir-print-local-scope \
// RUN:   --verify-diagnostics=only-expected --explain=true --allow-unregistered-dialect=1 %s | FileCheck %s
// RUN: castopt --canonicalize -split-input-file='// ====' --mlir-print-local-scope --mlir-print-local-scope=false \
// RUN:   --verify-each=false --mlir-print-op-generic=false --verify-diagnostics=true %s | FileCheck %s --check-prefix=ALIAS
// RUN: not castopt --canonicalize --explain --split-input-file='// ====' --verify-diagnostics=all %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ALL

// CHECK-NOT: !row
// CHECK: func.func @f(%x: tensor<4xi8>)
// CHECK-NOT: arith.
// CHECK: -----
// ALIAS: func.func @f(%x: !row)
// ALL: error: unexpected remark: removed arith.extsi
!row = tensor<4xi8>
func.func @f(%x: !row) -> !row {
  %a = arith.extsi %x : !row to tensor<4xi32>
  %b = arith.trunci %a : tensor<4xi32> to !row
  return %b : !row
}

// ====

// expected-error @+1 {{use of undefined value}}
loom.weave %nobody
