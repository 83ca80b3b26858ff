// RUN: castopt --pass='canonicalize{target=any}' %s | FileCheck %s
// RUN: castopt --pass='canonicalize{target=any}' %s | FileCheck %s --check-prefix=GONE
// vector.contract sign-extends narrow inputs to the accumulator's type itself.

// GONE-NOT: arith.extsi
// CHECK-LABEL: @sign_extensions_before_a_vector_contraction{{[(]}}
// CHECK: vector.contract {{.*}} : vector<2x4xi8>, vector<4x3xi8> into vector<2x3xi32>
#left = affine_map<(m, n, k) -> (m, k)>
#right = affine_map<(m, n, k) -> (k, n)>
#result = affine_map<(m, n, k) -> (m, n)>
func.func @sign_extensions_before_a_vector_contraction(%rows: vector<2x4xi8>, %columns: vector<4x3xi8>, %start: vector<2x3xi32>) -> vector<2x3xi32> {
  %a = arith.extsi %rows : vector<2x4xi8> to vector<2x4xi32>
  %b = arith.extsi %columns : vector<4x3xi8> to vector<4x3xi32>
  %tile = vector.contract {indexing_maps = [#left, #right, #result], iterator_types = ["parallel", "parallel", "reduction"]} %a, %b, %start : vector<2x4xi32>, vector<4x3xi32> into vector<2x3xi32>
  return %tile : vector<2x3xi32>
}
