// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// A minimum returns one of its operands, so it has the same bits in the narrow type. No rounding is dropped.

// GONE-NOT: f32
// CHECK-LABEL: @lower_of_two{{[(]}}
// CHECK: %[[R:[a-z_0-9]+]] = arith.minimumf {{.*}} : vector<8xbf16>
// CHECK: return %[[R]] :
func.func @lower_of_two(%level: vector<8xbf16>, %ceiling: vector<8xbf16>) -> vector<8xbf16> {
  %a = arith.extf %level : vector<8xbf16> to vector<8xf32>
  %b = arith.extf %ceiling : vector<8xbf16> to vector<8xf32>
  %lower = arith.minimumf %a, %b : vector<8xf32>
  %short = arith.truncf %lower : vector<8xf32> to vector<8xbf16>
  return %short : vector<8xbf16>
}
