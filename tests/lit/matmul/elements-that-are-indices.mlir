// RUN: castopt --pass=linalg-specialize-generic-ops --explain %s -o /dev/null 2>&1 | FileCheck %s

// CHECK: a named matmul does not take index
#a = affine_map<(m, n, k) -> (m, k)>
#b = affine_map<(m, n, k) -> (k, n)>
#c = affine_map<(m, n, k) -> (m, n)>
func.func @f(%a: memref<2x2xindex>, %b: memref<2x2xindex>, %c: memref<2x2xindex>) {
  linalg.generic {indexing_maps = [#a, #b, #c], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : memref<2x2xindex>, memref<2x2xindex>) outs(%c : memref<2x2xindex>) {
  ^bb0(%l: index, %r: index, %acc: index):
    %product = arith.muli %l, %r : index
    %sum = arith.addi %acc, %product : index
    linalg.yield %sum : index
  }
  return
}
