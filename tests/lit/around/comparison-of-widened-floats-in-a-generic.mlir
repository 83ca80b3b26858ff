// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// Widening keeps the order and keeps NaN a NaN, so the body compares the f16 elements.

// GONE-NOT: f32
// CHECK-LABEL: @comparison_of_widened_floats_in_a_generic{{[(]}}
// CHECK: %[[R:[a-z_0-9]+]] = arith.cmpf une, {{.*}} : f16
// CHECK: linalg.yield %[[R]] :
#each = affine_map<(i) -> (i)>
func.func @comparison_of_widened_floats_in_a_generic(%old: tensor<12xf16>, %new: tensor<12xf16>, %room: tensor<12xi1>) -> tensor<12xi1> {
  %changed = linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]} ins(%old, %new : tensor<12xf16>, tensor<12xf16>) outs(%room : tensor<12xi1>) {
  ^bb0(%before: f16, %after: f16, %unused: i1):
    %a = arith.extf %before : f16 to f32
    %b = arith.extf %after : f16 to f32
    %differs = arith.cmpf une, %a, %b : f32
    linalg.yield %differs : i1
  } -> tensor<12xi1>
  return %changed : tensor<12xi1>
}
