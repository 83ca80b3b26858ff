// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// A lowered view asks whether a size is negative, meaning "infer it", and selects in i64.
// The comparison and the select can be on index, or can go, since a size is never negative.

// GONE-NOT: {{[^_]}}i64
// CHECK-LABEL: @size_tested_for_minus_one_through_i64{{[(]}}
// CHECK: tensor.dim
// CHECK: tensor.empty
func.func @size_tested_for_minus_one_through_i64(%hidden: tensor<?x64xf16>) -> tensor<?xf16> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %tokens = tensor.dim %hidden, %c0 : tensor<?x64xf16>
  %long = arith.index_cast %tokens : index to i64
  %inferred = arith.cmpi slt, %long, %zero : i64
  %known = arith.select %inferred, %one, %long : i64
  %size = arith.index_cast %known : i64 to index
  %room = tensor.empty(%size) : tensor<?xf16>
  return %room : tensor<?xf16>
}
