// RUN: castopt --pass='remove-redundant-casts' --split-input-file %s | FileCheck %s

// f16 is not wider than bf16: it cannot hold the product 1048576.

// CHECK: dot_general {{.*}} -> tensor<1x1x{{bf16|f32}}>
func.func @f(%a: tensor<1x1xbf16>, %b: tensor<1x1xf16>) -> tensor<2x1xf32> {
  %d = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : (tensor<1x1xbf16>, tensor<1x1xbf16>) -> tensor<1x1xbf16>
  %h = stablehlo.convert %b : (tensor<1x1xf16>) -> tensor<1x1xbf16>
  %c = stablehlo.concatenate %h, %d, dim = 0 : (tensor<1x1xbf16>, tensor<1x1xbf16>) -> tensor<2x1xbf16>
  %w = stablehlo.convert %c : (tensor<2x1xbf16>) -> tensor<2x1xf32>
  return %w : tensor<2x1xf32>
}
func.func @main() {
  %a = arith.constant dense<1024.0> : tensor<1x1xbf16>
  %b = arith.constant dense<1.0> : tensor<1x1xf16>
  %r = call @f(%a, %b) : (tensor<1x1xbf16>, tensor<1x1xf16>) -> tensor<2x1xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %v = tensor.extract %r[%c1, %c0] : tensor<2x1xf32>
  call @printF32(%v) : (f32) -> ()
  return
}
func.func private @printF32(f32)

// CHECK: {{^// -+$}}
// -----

// Other threads may write workgroup memory after the second barrier.

// CHECK-COUNT-2: gpu.barrier
// CHECK-NOT: memref.load {{.*}}workgroup
func.func @f(%out: memref<64xf32>, %in: memref<64xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %lds = memref.alloc() : memref<64xf32, #gpu.address_space<workgroup>>
    %v = memref.load %in[%tx] : memref<64xf32>
    memref.store %v, %lds[%tx] : memref<64xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %reg = memref.alloca() : memref<64xf16>
    scf.for %i = %c0 to %c64 step %c1 {
      %a = memref.load %lds[%i] : memref<64xf32, #gpu.address_space<workgroup>>
      %h = arith.truncf %a : f32 to f16
      memref.store %h, %reg[%i] : memref<64xf16>
    }
    gpu.barrier
    %l = memref.load %reg[%c0] : memref<64xf16>
    %w = arith.extf %l : f16 to f32
    %l2 = memref.load %reg[%c1] : memref<64xf16>
    "test.use"(%l2) : (f16) -> ()
    memref.store %w, %out[%tx] : memref<64xf32>
    memref.store %v, %lds[%tx] : memref<64xf32, #gpu.address_space<workgroup>>
    gpu.terminator
  }
  return
}

// CHECK: {{^// -+$}}
// -----

// The region of an unknown op may run at any later time.

// CHECK: %r = arith.extf %l
func.func @f(%z: f32, %k: f16, %i: index) -> f32 {
  %n = memref.alloc() : memref<4xf16>
  %go = async.runtime.create : !async.token
  %t = async.execute [%go] {
    memref.store %k, %n[%i] : memref<4xf16>
    async.yield
  }
  %h = arith.truncf %z : f32 to f16
  memref.store %h, %n[%i] : memref<4xf16>
  async.runtime.set_available %go : !async.token
  async.await %t : !async.token
  %l = memref.load %n[%i] : memref<4xf16>
  %r = arith.extf %l : f16 to f32
  return %r : f32
}
