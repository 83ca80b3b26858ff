// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// The bytes are compared themselves. StableHLO ties the compare type to the element type, so SIGNED cannot stay.

// GONE-NOT: stablehlo.convert
// GONE-NOT: {{[ ,]SIGNED}}
// CHECK-LABEL: @stablehlo_comparison_of_unsigned_bytes{{[(]}}
// CHECK: %[[R:[a-z_0-9]+]] = stablehlo.compare
// CHECK-SAME: (tensor<6xui8>, tensor<6xui8>) -> tensor<6xi1>
// CHECK: return %[[R]] :
func.func @stablehlo_comparison_of_unsigned_bytes(%left: tensor<6xui8>, %right: tensor<6xui8>) -> tensor<6xi1> {
  %a = stablehlo.convert %left : (tensor<6xui8>) -> tensor<6xi32>
  %b = stablehlo.convert %right : (tensor<6xui8>) -> tensor<6xi32>
  %less = stablehlo.compare LT, %a, %b, SIGNED : (tensor<6xi32>, tensor<6xi32>) -> tensor<6xi1>
  return %less : tensor<6xi1>
}
