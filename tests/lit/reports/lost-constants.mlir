// RUN: castopt --pass=canonicalize --explain %s -o /dev/null 2>&1 | grep remark | FileCheck %s

// CHECK: the constant 1e-10 underflows to zero in f16
// CHECK-NEXT: the constant -1e+30 overflows to infinity in f16
// CHECK-NEXT: (exact){{$}}
func.func @guards() -> (f16, tensor<2xf16>, tensor<2xf16>) {
  %tiny = arith.constant 1.0e-10 : f32
  %mask = arith.constant dense<[0.0, -1.0e30]> : tensor<2xf32>
  %harmless = arith.constant dense<[0.0, 0xFF800000]> : tensor<2xf32>
  %a = arith.truncf %tiny : f32 to f16
  %b = arith.truncf %mask : tensor<2xf32> to tensor<2xf16>
  %c = arith.truncf %harmless : tensor<2xf32> to tensor<2xf16>
  return %a, %b, %c : f16, tensor<2xf16>, tensor<2xf16>
}

// CHECK-NEXT: (exact){{$}}
func.func @sliced_away() -> tensor<1xf16> {
  %both = stablehlo.constant dense<[1.0, 1.0e10]> : tensor<2xf32>
  %first = stablehlo.slice %both [0:1] : (tensor<2xf32>) -> tensor<1xf32>
  %half = stablehlo.convert %first : (tensor<1xf32>) -> tensor<1xf16>
  return %half : tensor<1xf16>
}
