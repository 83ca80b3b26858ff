// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// bf16 holds every integer up to 256. Only the size of the counted dimension matters.

// GONE-NOT: stablehlo.convert
// GONE-NOT: xi32
// CHECK-LABEL: @stablehlo_iota_converted_to_floats{{[(]}}
// CHECK: %[[R:[a-z_0-9]+]] = stablehlo.iota dim = 1 : tensor<300x257xbf16>
// CHECK: return %[[R]] :
func.func @stablehlo_iota_converted_to_floats() -> tensor<300x257xbf16> {
  %columns = stablehlo.iota dim = 1 : tensor<300x257xi32>
  %positions = stablehlo.convert %columns : (tensor<300x257xi32>) -> tensor<300x257xbf16>
  return %positions : tensor<300x257xbf16>
}
