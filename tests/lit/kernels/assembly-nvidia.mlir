// REQUIRES: mlir-opt-22
// DEFINE: %{to-ptx} = mlir-opt-22 --convert-scf-to-cf --nvvm-attach-target='chip=sm_80 features=+ptx80 O=3' --convert-nvgpu-to-nvvm \
// DEFINE:   --convert-vector-to-llvm --convert-gpu-to-nvvm --convert-to-llvm --reconcile-unrealized-casts --gpu-module-to-binary=format=isa
// RUN: %{to-ptx} %s | FileCheck %s --check-prefix=BEFORE
// RUN: castopt --pass='remove-redundant-casts{target=nvvm}' %s | %{to-ptx} | FileCheck %s

// BEFORE: mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16
// BEFORE: cvt.f32.f16
// CHECK-NOT: {{cvt\.[a-z.]*f[0-9]|\.local}}
// CHECK: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// CHECK-NOT: {{cvt\.[a-z.]*f[0-9]}}
gpu.module @m {
  gpu.func @gemm(%A: memref<64xvector<8xf16>>, %B: memref<64xvector<4xf16>>, %C: memref<64xvector<4xf32>>, %n: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %thread = gpu.thread_id x
    %zero = arith.constant dense<0.0> : vector<2x2xf16>
    %total = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %zero) -> vector<2x2xf16> {
      %left = memref.load %A[%k] : memref<64xvector<8xf16>>
      %right = memref.load %B[%k] : memref<64xvector<4xf16>>
      %a = vector.shape_cast %left : vector<8xf16> to vector<4x2xf16>
      %b = vector.shape_cast %right : vector<4xf16> to vector<2x2xf16>
      %next = nvgpu.mma.sync(%a, %b, %sum) {mmaShape = [16, 8, 16]} : (vector<4x2xf16>, vector<2x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
      scf.yield %next : vector<2x2xf16>
    }
    %flat = vector.shape_cast %total : vector<2x2xf16> to vector<4xf16>
    %wide = arith.extf %flat : vector<4xf16> to vector<4xf32>
    memref.store %wide, %C[%thread] : memref<64xvector<4xf32>>
    gpu.return
  }
}
