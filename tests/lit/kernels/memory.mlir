// RUN: castopt --split-input-file --pass=remove-redundant-casts %s | FileCheck %s
// RUN: castopt --split-input-file --pass=remove-redundant-casts --explain %s 2>&1 >/dev/null | FileCheck %s --check-prefix=WHY

gpu.module @attributions {
  // CHECK: @private({{.*}}) workgroup(%shared: memref<32xf16, 3>) private(%own: memref<32xf32, 5>)
  gpu.func @private(%x: f32, %i: index, %j: index, %out: memref<f32>) workgroup(%shared: memref<32xf16, 3>) private(%own: memref<32xf16, 5>) kernel {
    %h = arith.truncf %x : f32 to f16
    memref.store %h, %own[%i] : memref<32xf16, 5>
    %loaded = memref.load %own[%j] : memref<32xf16, 5>
    %w = arith.extf %loaded : f16 to f32
    memref.store %w, %out[] : memref<f32>
    gpu.return
  }

  // CHECK: private(%own: memref<33xf16, 5>)
  // WHY: each thread has its own buffer %own, which may not grow past 128 bytes
  gpu.func @one_too_long(%x: f32, %i: index, %j: index, %out: memref<f32>) private(%own: memref<33xf16, 5>) kernel {
    %h = arith.truncf %x : f32 to f16
    memref.store %h, %own[%i] : memref<33xf16, 5>
    %loaded = memref.load %own[%j] : memref<33xf16, 5>
    %w = arith.extf %loaded : f16 to f32
    memref.store %w, %out[] : memref<f32>
    gpu.return
  }

  // Its place in the signature makes this buffer shared, though its type names no memory space.
  // CHECK: workgroup(%shared: memref<4xf16>)
  // WHY: the buffer %shared may be in shared memory
  gpu.func @workgroup(%x: f32, %i: index, %j: index, %out: memref<f32>) workgroup(%shared: memref<4xf16>) kernel {
    %h = arith.truncf %x : f32 to f16
    memref.store %h, %shared[%i] : memref<4xf16>
    %loaded = memref.load %shared[%j] : memref<4xf16>
    %w = arith.extf %loaded : f16 to f32
    memref.store %w, %out[] : memref<f32>
    gpu.return
  }

  // CHECK: private(%own: memref<4xf16, 5> {llvm.align = 2 : i32})
  gpu.func @aligned(%x: f32, %i: index, %j: index, %out: memref<f32>) private(%own: memref<4xf16, 5> {llvm.align = 2 : i32}) kernel {
    %h = arith.truncf %x : f32 to f16
    memref.store %h, %own[%i] : memref<4xf16, 5>
    %loaded = memref.load %own[%j] : memref<4xf16, 5>
    %w = arith.extf %loaded : f16 to f32
    memref.store %w, %out[] : memref<f32>
    gpu.return
  }

  // CHECK: memref.alloca(%i) : memref<?xf16>
  // WHY: each thread has its own buffer %dynamic
  gpu.func @dynamic_size(%x: f32, %i: index, %j: index, %out: memref<f32>) kernel {
    %dynamic = memref.alloca(%i) : memref<?xf16>
    %h = arith.truncf %x : f32 to f16
    memref.store %h, %dynamic[%i] : memref<?xf16>
    %loaded = memref.load %dynamic[%j] : memref<?xf16>
    %w = arith.extf %loaded : f16 to f32
    memref.store %w, %out[] : memref<f32>
    gpu.return
  }

  // CHECK: llvm.alloca %eight x !llvm.array<8 x f16>
  // WHY: each thread has its own buffer %pointer
  llvm.func @lowered(%x: f32) -> f32 {
    %eight = llvm.mlir.constant(8 : i32) : i32
    %pointer = llvm.alloca %eight x !llvm.array<8 x f16> : (i32) -> !llvm.ptr
    %next = llvm.getelementptr %pointer[1] : (!llvm.ptr) -> !llvm.ptr, f16
    %h = llvm.fptrunc %x : f32 to f16
    llvm.store %h, %next : f16, !llvm.ptr
    %loaded = llvm.load %pointer : !llvm.ptr -> f16
    %w = llvm.fpext %loaded : f16 to f32
    llvm.return %w : f32
  }
}

// -----

// CHECK: %shared: memref<4xf16>, %own: memref<4xf32>):
"gpu.module"() <{sym_name = "generic"}> ({
  "gpu.func"() <{function_type = (f32, index, index, memref<f32>) -> ()}> ({
  ^bb0(%x: f32, %i: index, %j: index, %out: memref<f32>, %shared: memref<4xf16>, %own: memref<4xf16>):
    %h = arith.truncf %x : f32 to f16
    memref.store %h, %own[%i] : memref<4xf16>
    %loaded = memref.load %own[%j] : memref<4xf16>
    %w = arith.extf %loaded : f16 to f32
    memref.store %w, %out[] : memref<f32>
    gpu.return
  }) {gpu.kernel, sym_name = "k", workgroup_attributions = 1 : i64} : () -> ()
}) : () -> ()

// -----

// CHECK: private(%own: memref<4xf32, #gpu.address_space<private>>)
func.func @launch(%x: f32, %i: index, %j: index, %out: memref<f32>) {
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %i, %gy = %i, %gz = %i) threads(%tx, %ty, %tz) in (%sx = %i, %sy = %i, %sz = %i)
      private(%own: memref<4xf16, #gpu.address_space<private>>) {
    %h = arith.truncf %x : f32 to f16
    memref.store %h, %own[%i] : memref<4xf16, #gpu.address_space<private>>
    %loaded = memref.load %own[%j] : memref<4xf16, #gpu.address_space<private>>
    %w = arith.extf %loaded : f16 to f32
    memref.store %w, %out[] : memref<f32>
    gpu.terminator
  }
  return
}

// -----

gpu.module @registers {
  // CHECK: -> vector<129xf16>
  // WHY: each thread would carry more than 512 bytes through 'scf.for'
  gpu.func @large_accumulator(%x: vector<129xf32>, %n: index) -> vector<129xf32> {
    %zero = arith.constant dense<0.0> : vector<129xf16>
    %total = scf.for %k = %n to %n step %n iter_args(%sum = %zero) -> vector<129xf16> {
      %wide = arith.extf %sum : vector<129xf16> to vector<129xf32>
      %next = arith.addf %wide, %x : vector<129xf32>
      %h = arith.truncf %next : vector<129xf32> to vector<129xf16>
      scf.yield %h : vector<129xf16>
    }
    %w = arith.extf %total : vector<129xf16> to vector<129xf32>
    gpu.return %w : vector<129xf32>
  }
}

// -----

// The more threads a workgroup has, the fewer registers each one gets.
// CHECK-LABEL: @many_threads
// CHECK: ^loop(%sum: vector<33xf16>
// WHY: each thread would carry more than 128 bytes through '^loop'
func.func @many_threads(%x: vector<33xf32>, %again: i1) -> vector<33xf32>
    attributes {gpu.kernel, gpu.known_block_size = array<i32: 32, 32, 1>} {
  %zero = arith.constant dense<0.0> : vector<33xf16>
  cf.br ^loop(%zero : vector<33xf16>)
^loop(%sum: vector<33xf16>):
  %wide = arith.extf %sum : vector<33xf16> to vector<33xf32>
  %next = arith.addf %wide, %x : vector<33xf32>
  %h = arith.truncf %next : vector<33xf32> to vector<33xf16>
  cf.cond_br %again, ^loop(%h : vector<33xf16>), ^end
^end:
  return %wide : vector<33xf32>
}

// -----

// CHECK-LABEL: @buffers_together
// CHECK: private(%own: memref<32xf16, 5>
// WHY: the buffers of each thread would hold more than 128 bytes together
func.func @buffers_together(%x: f32, %i: index, %j: index, %out: memref<f32>) {
  %c32 = arith.constant 32 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %i, %gy = %i, %gz = %i) threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c32, %sz = %i)
      private(%own: memref<32xf16, 5>, %other: memref<4xf16, 5>) {
    %h = arith.truncf %x : f32 to f16
    memref.store %h, %own[%i] : memref<32xf16, 5>
    %loaded = memref.load %own[%j] : memref<32xf16, 5>
    %w = arith.extf %loaded : f16 to f32
    memref.store %w, %out[] : memref<f32>
    gpu.terminator
  }
  return
}

// -----

// CHECK-LABEL: @plain_function_with_a_thread_id
// CHECK: memref<64xf16>
// WHY: each thread has its own buffer %own
func.func @plain_function_with_a_thread_id(%x: f32, %i: index) -> f32 {
  %j = gpu.thread_id x
  %own = memref.alloca() : memref<64xf16>
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %own[%i] : memref<64xf16>
  %loaded = memref.load %own[%j] : memref<64xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}

// CHECK-LABEL: @nvidia_with_an_unknown_index
// CHECK: memref<4xf16>
// WHY: NVIDIA keeps the buffer %own in scratch memory
func.func @nvidia_with_an_unknown_index(%x: f32, %i: index) -> f32 attributes {gpu.kernel} {
  nvvm.barrier0
  %j = arith.constant 0 : index
  %own = memref.alloca() : memref<4xf16>
  %h = arith.truncf %x : f32 to f16
  memref.store %h, %own[%i] : memref<4xf16>
  %loaded = memref.load %own[%j] : memref<4xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}

// CHECK-LABEL: @nvidia_with_a_loop_that_unrolls
// CHECK: memref<4xf32>
func.func @nvidia_with_a_loop_that_unrolls(%x: f32) -> f32 attributes {gpu.kernel} {
  nvvm.barrier0
  %j = arith.constant 0 : index
  %own = memref.alloca() : memref<4xf16>
  %h = arith.truncf %x : f32 to f16
  affine.for %k = 0 to 4 {
    %i = arith.addi %k, %j : index
    memref.store %h, %own[%i] : memref<4xf16>
  }
  %loaded = memref.load %own[%j] : memref<4xf16>
  %w = arith.extf %loaded : f16 to f32
  return %w : f32
}

// -----

// Workgroup memory holds only what the kernel stores there, so the root is taken of a sum of squares.
// CHECK-LABEL: @norm_across_subgroups
// CHECK: arith.mulf %x, %x
gpu.module @norms {
  gpu.func @norm_across_subgroups(%x: f32, %i: index, %j: index, %out: memref<f32>) workgroup(%sums: memref<4xf32, 3>) kernel {
    %h = arith.truncf %x : f32 to f16
    %w = arith.extf %h : f16 to f32
    %square = arith.mulf %w, %w : f32
    memref.store %square, %sums[%i] : memref<4xf32, 3>
    gpu.barrier
    %sum = memref.load %sums[%j] : memref<4xf32, 3>
    %root = math.sqrt %sum : f32
    memref.store %root, %out[] : memref<f32>
    gpu.return
  }
}
