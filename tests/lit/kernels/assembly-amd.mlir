// REQUIRES: mlir-opt-22
// DEFINE: %{to-gcn} = mlir-opt-22 --convert-scf-to-cf --rocdl-attach-target='chip=gfx942 O=3' \
// DEFINE:   --convert-gpu-to-rocdl=chipset=gfx942 --convert-to-llvm --reconcile-unrealized-casts --gpu-module-to-binary=format=isa
// RUN: %{to-gcn} %s | FileCheck %s --check-prefix=BEFORE
// RUN: castopt --pass='remove-redundant-casts{target=rocdl}' %s | %{to-gcn} | FileCheck %s

// BEFORE: v_cvt_f16_f32
// CHECK-NOT: v_cvt_
// CHECK: v_mfma_f32_16x16x16_f16
// CHECK-NOT: v_cvt_
// CHECK: .private_segment_fixed_size: 0
gpu.module @m {
  gpu.func @gemm(%A: memref<4096xf16>, %B: memref<4096xf16>, %C: memref<4096xf32>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c4 = arith.constant 4 : index
    %thread = gpu.thread_id x
    %zero = arith.constant dense<0.0> : vector<4xf16>
    %total = scf.for %k = %c0 to %n step %c4 iter_args(%sum = %zero) -> vector<4xf16> {
      %a = vector.load %A[%k] : memref<4096xf16>, vector<4xf16>
      %b = vector.load %B[%k] : memref<4096xf16>, vector<4xf16>
      %before = arith.extf %sum : vector<4xf16> to vector<4xf32>
      %after = amdgpu.mfma 16x16x16 %a * %b + %before blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
      %next = arith.truncf %after : vector<4xf32> to vector<4xf16>
      scf.yield %next : vector<4xf16>
    }
    %wide = arith.extf %total : vector<4xf16> to vector<4xf32>
    vector.store %wide, %C[%thread] : memref<4096xf32>, vector<4xf32>
    gpu.return
  }
}
