// RUN: castopt --pass=fold-constant-casts %s | FileCheck %s
// IREE cannot compile a small bf16 resource, so it is written into its op, and its entry goes with its comma.

// CHECK: arith.constant dense<"0x803F0040"> : tensor<2xbf16>
// CHECK: arith.constant dense_resource<second> : tensor<2xf16>
// CHECK: arith.constant dense<"0x0040803F"> : tensor<2xbf16>
// CHECK: builtin: {
// CHECK-NEXT: second: "0x04000000003C0040"{{$}}
// CHECK-NEXT: }
func.func @f() -> (tensor<2xbf16>, tensor<2xf16>, tensor<2xbf16>) {
  %a = arith.constant dense_resource<first> : tensor<2xf32>
  %b = arith.constant dense_resource<second> : tensor<2xf32>
  %c = arith.constant dense_resource<third> : tensor<2xf32>
  %x = arith.truncf %a : tensor<2xf32> to tensor<2xbf16>
  %y = arith.truncf %b : tensor<2xf32> to tensor<2xf16>
  %z = arith.truncf %c : tensor<2xf32> to tensor<2xbf16>
  return %x, %y, %z : tensor<2xbf16>, tensor<2xf16>, tensor<2xbf16>
}
{-#
  dialect_resources: {
    builtin: {
      first: "0x040000000000803F00000040",
      second: "0x040000000000803F00000040",
      third: "0x04000000000000400000803F"
    }
  }
#-}
