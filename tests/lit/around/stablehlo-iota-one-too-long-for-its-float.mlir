// RUN: castopt --pass=canonicalize %s | FileCheck %s
// An iota whose values do not all fit its type is left to the back end, so the conversion stays.
// Witness: the last value, 257, is not a bf16 number.

// CHECK-LABEL: @stablehlo_iota_one_too_long_for_its_float{{[(]}}
// CHECK: %[[I:[a-z_0-9]+]] = stablehlo.iota dim = 0 : tensor<258xi32>
// CHECK: stablehlo.convert %[[I]] :
func.func @stablehlo_iota_one_too_long_for_its_float() -> tensor<258xbf16> {
  %steps = stablehlo.iota dim = 0 : tensor<258xi32>
  %positions = stablehlo.convert %steps : (tensor<258xi32>) -> tensor<258xbf16>
  return %positions : tensor<258xbf16>
}
