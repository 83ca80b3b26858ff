// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s

// CHECK-LABEL: @strides
// CHECK-NEXT: %rows = migraphx.multibroadcast %x {{.*}} -> <2x3xf32, 0x1>
// CHECK-NEXT: %b = migraphx.convert %rows : <2x3xf32, 0x1> to <2x3xf32, 3x1>
func.func @strides(%x: !migraphx.shaped<3xf32, 1>) -> !migraphx.shaped<2x3xf32, 3x1> {
  %a = migraphx.convert %x : <3xf32, 1> to <3xf16, 1>
  %rows = migraphx.multibroadcast %a {out_lens = [2, 3]} : <3xf16, 1> -> <2x3xf16, 0x1>
  %b = migraphx.convert %rows : <2x3xf16, 0x1> to <2x3xf32, 3x1>
  return %b : !migraphx.shaped<2x3xf32, 3x1>
}

// CHECK-LABEL: @slice
// CHECK-NEXT: rock.extract_slice %x[%at] : vector<4xf32> -> vector<2xf32>
func.func @slice(%x: vector<4xf32>, %at: index) -> vector<2xf32> {
  %a = arith.truncf %x : vector<4xf32> to vector<4xf16>
  %part = rock.extract_slice %a[%at] : vector<4xf16> -> vector<2xf16>
  %b = arith.extf %part : vector<2xf16> to vector<2xf32>
  return %b : vector<2xf32>
}

// CHECK-LABEL: @scaled_gemm
// CHECK-NEXT: rock.gemm {{.*}} -> tensor<32x32xf32>
// CHECK-NEXT: return %product
func.func @scaled_gemm(%x: tensor<32x32xf4E2M1FN>, %scale: tensor<32x1xf8E8M0FNU>) -> tensor<32x32xf32> {
  %product = rock.gemm %x scaled by %scale * %x scaled by %scale {quantBlockSize = 32 : i64} : tensor<32x32xf4E2M1FN> scaled by tensor<32x1xf8E8M0FNU> * tensor<32x32xf4E2M1FN> scaled by tensor<32x1xf8E8M0FNU> -> tensor<32x32xf16>
  %wide = arith.extf %product : tensor<32x32xf16> to tensor<32x32xf32>
  return %wide : tensor<32x32xf32>
}
