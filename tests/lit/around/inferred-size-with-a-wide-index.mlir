// RUN: castopt --pass='canonicalize{index-bitwidth=64}' %s | FileCheck %s
// RUN: castopt --pass='canonicalize{index-bitwidth=64}' %s | FileCheck %s --check-prefix=GONE
// A lowered view infers a size as a product over a product. Where index has 64 bits, i64 adds nothing.

// GONE-NOT: i64
// CHECK-LABEL: @inferred_size_with_a_wide_index{{[(]}}
// CHECK: arith.muli {{.*}} : index
// CHECK: %[[R:[a-z_0-9]+]] = arith.div{{[su]}}i {{.*}} : index
// CHECK: return %[[R]] :
func.func @inferred_size_with_a_wide_index(%rows: index, %known: index) -> index {
  %width = arith.constant 64 : i64
  %a = arith.index_cast %rows : index to i64
  %b = arith.index_cast %known : index to i64
  %elements = arith.muli %a, %width : i64
  %rest = arith.divsi %elements, %b : i64
  %size = arith.index_cast %rest : i64 to index
  return %size : index
}
