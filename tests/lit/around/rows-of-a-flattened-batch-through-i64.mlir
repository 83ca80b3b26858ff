// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// Two sizes are multiplied in i64 to size a tensor. The low bits of a product need only the low bits of its operands.

// GONE-NOT: {{[^_]}}i64
// CHECK-LABEL: @rows_of_a_flattened_batch_through_i64{{[(]}}
// CHECK: %[[N:[a-z_0-9]+]] = arith.muli {{.*}} : index
// CHECK: tensor.empty(%[[N]])
func.func @rows_of_a_flattened_batch_through_i64(%hidden: tensor<?x?x64xbf16>) -> tensor<?x64xbf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %batch = tensor.dim %hidden, %c0 : tensor<?x?x64xbf16>
  %tokens = tensor.dim %hidden, %c1 : tensor<?x?x64xbf16>
  %a = arith.index_cast %batch : index to i64
  %b = arith.index_cast %tokens : index to i64
  %product = arith.muli %a, %b : i64
  %rows = arith.index_cast %product : i64 to index
  %room = tensor.empty(%rows) : tensor<?x64xbf16>
  return %room : tensor<?x64xbf16>
}
