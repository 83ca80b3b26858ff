// RUN: castopt --pass='remove-redundant-casts' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: f16 to f32: the buffer %m escapes to 'test.use' (test.use at {{.*}}memory.mlir:10:3)
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  "test.use"(%m) : (memref<8xf16>) -> ()
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: the buffer %m escapes to 'arith.select'
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  %p = arith.cmpi eq, %i, %j : index
  %either = arith.select %p, %m, %arg : memref<8xf16>
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: the buffer %m escapes to 'memref.store'
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  %slot = memref.alloca() : memref<memref<8xf16>>
  memref.store %m, %slot[] : memref<memref<8xf16>>
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: the buffer %m may be in shared memory
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16, 3>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16, 3>
  %v = memref.load %m[%j] : memref<8xf16, 3>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: the elements pass through the buffer %arg, whose type is fixed
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  memref.copy %m, %arg : memref<8xf16> to memref<8xf16>
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: some of the elements arrive as f16, in the argument %h
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  memref.store %h, %m[%j] : memref<8xf16>
  %k = arith.addi %i, %j : index
  memref.store %n, %m[%k] : memref<8xf16>
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: some of the elements are computed in f16 by 'math.exp'
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  %e = math.exp %h : f16
  memref.store %e, %m[%j] : memref<8xf16>
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: some of the elements are cast from f{{32|64}}, not f{{32|64}}
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  %o = arith.truncf %d : f64 to f16
  memref.store %o, %m[%i] : memref<8xf16>
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: 'math.exp' uses the elements as f16
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  %o = memref.load %m[%i] : memref<8xf16>
  %e = math.exp %o : f16
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: 'arith.fptosi' uses the elements as f16
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  %o = memref.load %m[%i] : memref<8xf16>
  %e = arith.fptosi %o : f16 to i8
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: 'linalg.exp' writes f16 values to the buffer
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  linalg.exp ins(%arg : memref<8xf16>) outs(%m : memref<8xf16>)
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: castopt.keep protects it
func.func @f(%x: f32, %h: f16, %d: f64, %i: index, %j: index, %arg: memref<8xf16>) {
  %m = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  memref.store %n, %m[%i] : memref<8xf16>
  memref.store %n, %m[%j] {castopt.keep} : memref<8xf16>
  %v = memref.load %m[%j] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: how tf32 or f32 lies in memory depends on the target
func.func @f(%x: f32, %i: index, %j: index) {
  %m = memref.alloc() : memref<8xtf32>
  %n = arith.truncf %x : f32 to tf32
  memref.store %n, %m[%i] : memref<8xtf32>
  %v = memref.load %m[%j] : memref<8xtf32>
  %w = arith.extf %v : tf32 to f32
  return
}

// -----

// CHECK: 'memref.store' may change the wide buffer %source before it could be read instead
func.func @f(%source: memref<8xf32>, %other: memref<8xf32>, %y: f32, %j: index) {
  %m = memref.alloc() : memref<8xf16, 3>
  affine.for %i = 0 to 8 {
    %x = memref.load %source[%i] : memref<8xf32>
    %n = arith.truncf %x : f32 to f16
    memref.store %n, %m[%i] : memref<8xf16, 3>
  }
  memref.store %y, %other[%j] : memref<8xf32>
  %v = memref.load %m[%j] : memref<8xf16, 3>
  %w = arith.extf %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: the size of the stack allocation is not a constant
func.func @f(%x: f32, %count: i32) {
  %two = llvm.mlir.constant(2 : i32) : i32
  %m = llvm.alloca %count x f16 : (i32) -> !llvm.ptr
  %n = llvm.fptrunc %x : f32 to f16
  llvm.store %n, %m : f16, !llvm.ptr
  %p = llvm.getelementptr %m[%count] : (!llvm.ptr, i32) -> !llvm.ptr, f16
  %v = llvm.load %p : !llvm.ptr -> f16
  %w = llvm.fpext %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: the buffer %m is also addressed in another way
func.func @f(%x: f32, %count: i32) {
  %two = llvm.mlir.constant(2 : i32) : i32
  %m = llvm.alloca %two x f16 : (i32) -> !llvm.ptr
  %n = llvm.fptrunc %x : f32 to f16
  llvm.store %n, %m : f16, !llvm.ptr
  %byte = llvm.getelementptr %m[1] : (!llvm.ptr) -> !llvm.ptr, i8
  %p = llvm.getelementptr %m[%count] : (!llvm.ptr, i32) -> !llvm.ptr, f16
  %v = llvm.load %p : !llvm.ptr -> f16
  %w = llvm.fpext %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: 'llvm.load' accesses the memory as i16
func.func @f(%x: f32, %count: i32) {
  %two = llvm.mlir.constant(2 : i32) : i32
  %m = llvm.alloca %two x f16 : (i32) -> !llvm.ptr
  %n = llvm.fptrunc %x : f32 to f16
  llvm.store %n, %m : f16, !llvm.ptr
  %bits = llvm.load %m : !llvm.ptr -> i16
  %p = llvm.getelementptr %m[%count] : (!llvm.ptr, i32) -> !llvm.ptr, f16
  %v = llvm.load %p : !llvm.ptr -> f16
  %w = llvm.fpext %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: the buffer %m escapes to 'llvm.load'
func.func @f(%x: f32, %count: i32) {
  %two = llvm.mlir.constant(2 : i32) : i32
  %m = llvm.alloca %two x f16 : (i32) -> !llvm.ptr
  %n = llvm.fptrunc %x : f32 to f16
  llvm.store %n, %m : f16, !llvm.ptr
  %again = llvm.load volatile %m : !llvm.ptr -> f16
  %p = llvm.getelementptr %m[%count] : (!llvm.ptr, i32) -> !llvm.ptr, f16
  %v = llvm.load %p : !llvm.ptr -> f16
  %w = llvm.fpext %v : f16 to f32
  return
}

// -----

// CHECK: kept llvm.fpext f16 to f32
func.func @f(%x: f32, %count: i32) {
  %two = llvm.mlir.constant(2 : i32) : i32
  %m = llvm.alloca %two x f16 : (i32) -> !llvm.ptr
  %n = llvm.fptrunc %x : f32 to f16
  llvm.store %n, %m : f16, !llvm.ptr
  llvm.store %m, %m : !llvm.ptr, !llvm.ptr
  %p = llvm.getelementptr %m[%count] : (!llvm.ptr, i32) -> !llvm.ptr, f16
  %v = llvm.load %p : !llvm.ptr -> f16
  %w = llvm.fpext %v : f16 to f32
  return
}

// -----

// CHECK: f16 to f32: the elements pass through the buffer %other
func.func @second_input_of_a_named_op(%x: f32, %i: index, %other: memref<8xf16>) -> f32 {
  %a = memref.alloc() : memref<8xf16>
  %b = memref.alloc() : memref<8xf16>
  %n = arith.truncf %x : f32 to f16
  linalg.fill ins(%n : f16) outs(%a : memref<8xf16>)
  linalg.max ins(%a, %other : memref<8xf16>, memref<8xf16>) outs(%b : memref<8xf16>)
  %v = memref.load %b[%i] : memref<8xf16>
  %w = arith.extf %v : f16 to f32
  return %w : f32
}
