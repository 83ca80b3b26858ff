// RUN: castopt --pass='canonicalize{narrow-ops=true}' %s | FileCheck %s
// RUN: castopt --pass='canonicalize{narrow-ops=true}' %s | FileCheck %s --check-prefix=GONE
// f32 has at least 2p+2 bits for both f16 and bf16, so one op rounded twice equals the narrow op, subnormals included.

// GONE-NOT: f32
// CHECK-LABEL: @emulated_arithmetic_narrowed_on_request{{[(]}}
// CHECK-DAG: %[[S:[a-z_0-9]+]] = arith.addf {{.*}} : f16
// CHECK-DAG: %[[Q:[a-z_0-9]+]] = arith.divf {{.*}} : bf16
// CHECK-DAG: %[[R:[a-z_0-9]+]] = math.sqrt {{.*}} : f16
// CHECK: return %[[S]], %[[Q]], %[[R]] :
func.func @emulated_arithmetic_narrowed_on_request(%x: f16, %y: f16, %top: bf16, %bottom: bf16, %area: f16) -> (f16, bf16, f16) {
  %a = arith.extf %x : f16 to f32
  %b = arith.extf %y : f16 to f32
  %wide_sum = arith.addf %a, %b : f32
  %sum = arith.truncf %wide_sum : f32 to f16
  %c = arith.extf %top : bf16 to f32
  %d = arith.extf %bottom : bf16 to f32
  %wide_ratio = arith.divf %c, %d : f32
  %ratio = arith.truncf %wide_ratio : f32 to bf16
  %e = arith.extf %area : f16 to f32
  %wide_side = math.sqrt %e : f32
  %side = arith.truncf %wide_side : f32 to f16
  return %sum, %ratio, %side : f16, bf16, f16
}
