// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// The range ends at 63, so the narrowing loses nothing and one extension does.

// GONE-NOT: xi16
// CHECK-LABEL: @triton_range_through_i16{{[(]}}
// CHECK: %[[I:[a-z_0-9]+]] = tt.make_range
// CHECK: %[[W:[a-z_0-9]+]] = arith.ext{{[su]}}i %[[I]] : tensor<64xi32> to tensor<64xi64>
// CHECK: tt.return %[[W]] :
tt.func private @triton_range_through_i16() -> tensor<64xi64> {
  %lanes = tt.make_range {end = 64 : i32, start = 0 : i32} : tensor<64xi32>
  %short = arith.trunci %lanes : tensor<64xi32> to tensor<64xi16>
  %offsets = arith.extsi %short : tensor<64xi16> to tensor<64xi64>
  tt.return %offsets : tensor<64xi64>
}
