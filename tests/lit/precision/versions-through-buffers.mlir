// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s
// A value and its rounded sum meet in a subtraction, with a buffer somewhere on the way, so each widening stays.

// CHECK: arith.extf
func.func @sum_through_a_buffer(%x: f32, %y: f32) -> (f32, bf16) {
  %m = memref.alloc() : memref<f32>
  %s = arith.addf %x, %y : f32
  memref.store %s, %m[] : memref<f32>
  %t = memref.load %m[] : memref<f32>
  %n = arith.truncf %t : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %d = arith.subf %x, %w : f32
  return %d, %n : f32, bf16
}
// CHECK: arith.extf
func.func @negation_through_a_buffer(%x: f32) -> (f32, bf16) {
  %m = memref.alloc() : memref<f32>
  %n = arith.truncf %x : f32 to bf16
  %w = arith.extf %n : bf16 to f32
  %g = arith.negf %w : f32
  memref.store %g, %m[] : memref<f32>
  %t = memref.load %m[] : memref<f32>
  %d = arith.addf %x, %t : f32
  return %d, %n : f32, bf16
}
// CHECK: arith.extf
func.func @operands_and_sum_through_buffers(%x: tensor<f32>, %y: f32) -> (tensor<f32>, tensor<bf16>) {
  %a = memref.alloc() : memref<f32>
  bufferization.materialize_in_destination %x in writable %a : (tensor<f32>, memref<f32>) -> ()
  %m = memref.alloc() : memref<f32>
  %l = memref.load %a[] : memref<f32>
  %s = arith.addf %l, %y : f32
  memref.store %s, %m[] : memref<f32>
  %t = bufferization.to_tensor %m restrict : memref<f32> to tensor<f32>
  %n = arith.truncf %t : tensor<f32> to tensor<bf16>
  %w = arith.extf %n : tensor<bf16> to tensor<f32>
  %d = arith.subf %x, %w : tensor<f32>
  return %d, %n : tensor<f32>, tensor<bf16>
}
