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
