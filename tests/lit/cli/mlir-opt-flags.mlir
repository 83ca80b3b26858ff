// RUN: castopt -canonicalize -allow-unregistered-dialect --mlir-disable-threading %s | FileCheck %s
// RUN: castopt --canonicalize=index-bitwidth=32 - < %s | FileCheck %s
// RUN: castopt --pass-pipeline='builtin.module(func.func(tosa-cast-canonicalize,canonicalize))' %s | FileCheck %s --check-prefix=NESTED
// RUN: castopt --pass=rock-remove-redundant-casts --disable-rule=fold-cast-pair %s | FileCheck %s --check-prefix=DISABLED
// RUN: castopt --tosa-cast-canonicalize --pass canonicalize --mlir-print-ir-before-all --mlir-print-ir-after-change \
// RUN:   --mlir-pass-statistics --mlir-timing %s -o %t 2>&1 | FileCheck %s --check-prefix=DUMP

// CHECK-NOT: arith.
// NESTED-NOT: arith.
// NESTED: llvm.func
// NESTED: arith.extsi
// DISABLED-COUNT-2: arith.trunci

// DUMP: IR Dump Before tosa-cast-canonicalize
// DUMP-NOT: IR Dump After
// DUMP: IR Dump Before canonicalize
// DUMP: IR Dump After canonicalize
// DUMP: (S) 2 fold-cast-pair
// DUMP: Execution time report
// DUMP: Parser
func.func @f(%x: i8) -> i8 {
  %a = arith.extsi %x : i8 to i32
  %b = arith.trunci %a : i32 to i8
  return %b : i8
}
llvm.func @g(%x: i8) -> i8 {
  %a = arith.extsi %x : i8 to i32
  %b = arith.trunci %a : i32 to i8
  llvm.return %b : i8
}
