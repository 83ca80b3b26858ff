// RUN: castopt --pass='canonicalize{index-bitwidth=64}' %s | FileCheck %s
// RUN: castopt --pass=canonicalize --explain %s 2>&1 | FileCheck --check-prefix=EITHER %s

// CHECK-NOT: arith.index_cast
// EITHER: one cast would do only at some widths of index{{.*}}index-bitwidth=64}' removes it
func.func @f(%x: i64) -> i64 {
  %i = arith.index_cast %x : i64 to index
  %y = arith.index_cast %i : index to i64
  return %y : i64
}
