// RUN: castopt --split-input-file --pass=remove-redundant-casts %s | FileCheck %s

// CHECK-LABEL: module @only_copies
// CHECK-NOT: arith.truncf
// CHECK: gpu.launch_func
module @only_copies attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%in: memref<f32>, %out: memref<f32>, %scale: f32, %shift: f32) kernel {
      %x = memref.load %in[] : memref<f32>
      %scaled = arith.mulf %x, %scale : f32
      %h = arith.truncf %scaled : f32 to f16
      %w = arith.extf %h : f16 to f32
      %shifted = arith.subf %w, %shift : f32
      memref.store %shifted, %out[] : memref<f32>
      gpu.return
    }
  }
  func.func @host(%x: memref<f32>, %y: memref<f32>, %scale: f32, %shift: f32, %n: index) {
    %start = gpu.wait async
    %in, %first = gpu.alloc async [%start] () : memref<f32>
    %out, %second = gpu.alloc async [%first] () : memref<f32>
    %given = gpu.memcpy async [%second] %in, %x : memref<f32>, memref<f32>
    %done = gpu.launch_func async [%given] @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n)
      args(%in : memref<f32>, %out : memref<f32>, %scale : f32, %shift : f32)
    %taken = gpu.memcpy async [%done] %y, %out : memref<f32>, memref<f32>
    "gpu.wait"(%taken, %second) : (!gpu.async.token, !gpu.async.token) -> ()
    return
  }
}

// -----

// CHECK-LABEL: module @host_subtracts
// CHECK: arith.truncf
module @host_subtracts attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%in: memref<f32>, %out: memref<f32>, %scale: f32, %shift: f32) kernel {
      %x = memref.load %in[] : memref<f32>
      %scaled = arith.mulf %x, %scale : f32
      %h = arith.truncf %scaled : f32 to f16
      %w = arith.extf %h : f16 to f32
      %shifted = arith.subf %w, %shift : f32
      memref.store %shifted, %out[] : memref<f32>
      gpu.return
    }
  }
  func.func @host(%in: memref<f32>, %out: memref<f32>, %scale: f32, %shift: f32, %n: index) -> f32 {
    %x = memref.load %in[] : memref<f32>
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n)
      args(%in : memref<f32>, %out : memref<f32>, %scale : f32, %shift : f32)
    %y = memref.load %out[] : memref<f32>
    %error = arith.subf %x, %y : f32
    return %error : f32
  }
}

// -----

// CHECK-LABEL: module @one_value_twice
// CHECK: arith.truncf
module @one_value_twice attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%in: memref<f32>, %out: memref<f32>, %scale: f32, %shift: f32) kernel {
      %x = memref.load %in[] : memref<f32>
      %scaled = arith.mulf %x, %scale : f32
      %h = arith.truncf %scaled : f32 to f16
      %w = arith.extf %h : f16 to f32
      %shifted = arith.subf %w, %shift : f32
      memref.store %shifted, %out[] : memref<f32>
      gpu.return
    }
  }
  func.func @host(%in: memref<f32>, %out: memref<f32>, %scale: f32, %n: index) {
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n)
      args(%in : memref<f32>, %out : memref<f32>, %scale : f32, %scale : f32)
    return
  }
}

// -----

// CHECK-LABEL: module @two_buffers
// CHECK-NOT: arith.truncf
// CHECK: gpu.launch_func
module @two_buffers attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%x: f32, %written: memref<f32>, %read: memref<f32>, %out: memref<f32>) kernel {
      %h = arith.truncf %x : f32 to f16
      %w = arith.extf %h : f16 to f32
      memref.store %w, %written[] : memref<f32>
      %y = memref.load %read[] : memref<f32>
      %difference = arith.subf %x, %y : f32
      memref.store %difference, %out[] : memref<f32>
      gpu.return
    }
  }
  func.func @host(%x: f32, %other: memref<f32>, %out: memref<f32>, %n: index) {
    %buffer, %token = gpu.alloc async () : memref<f32>
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n)
      args(%x : f32, %buffer : memref<f32>, %other : memref<f32>, %out : memref<f32>)
    return
  }
}

// -----

// CHECK-LABEL: module @one_buffer_twice
// CHECK: arith.truncf
// CHECK: gpu.launch_func
module @one_buffer_twice attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @kernel(%x: f32, %written: memref<f32>, %read: memref<f32>, %out: memref<f32>) kernel {
      %h = arith.truncf %x : f32 to f16
      %w = arith.extf %h : f16 to f32
      memref.store %w, %written[] : memref<f32>
      %y = memref.load %read[] : memref<f32>
      %difference = arith.subf %x, %y : f32
      memref.store %difference, %out[] : memref<f32>
      gpu.return
    }
  }
  func.func @host(%x: f32, %other: memref<f32>, %out: memref<f32>, %n: index) {
    %buffer, %token = gpu.alloc async () : memref<f32>
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n)
      args(%x : f32, %buffer : memref<f32>, %buffer : memref<f32>, %out : memref<f32>)
    return
  }
}
