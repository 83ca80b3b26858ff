// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s
// RUN: sed 's/\] {alignment = 64}/]/' %s | castopt --pass=remove-redundant-casts | FileCheck %s --check-prefix=PLAIN
// The alignment of the load is a promise about the narrow buffer, and says nothing of the wide one.

// CHECK: %l = memref.load %m[%i] {alignment
// CHECK-NEXT: arith.extf %l
// PLAIN: memref.load %w[%i] : memref<8xf32>
func.func @f(%w: memref<8xf32>, %i: index) -> (f32, f16) {
  %m = memref.alloc() {alignment = 64} : memref<8xf16>
  linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%w : memref<8xf32>) outs(%m : memref<8xf16>) {
  ^bb0(%a: f32, %b: f16):
    %t = arith.truncf %a : f32 to f16
    linalg.yield %t : f16
  }
  %l = memref.load %m[%i] {alignment = 64} : memref<8xf16>
  %e = arith.extf %l : f16 to f32
  %n = memref.load %m[%i] : memref<8xf16>
  return %e, %n : f32, f16
}
