// passes: remove-redundant-casts
// The reinterpreted buffer reaches elements that were not copied from the wide one.

// prints: 7
#id = affine_map<(d0) -> (d0)>
func.func @f(%w: memref<8xf32>, %k: f16) -> f32 {
  %n = memref.alloc() : memref<8xf16>
  linalg.fill ins(%k : f16) outs(%n : memref<8xf16>)
  %ws = memref.subview %w[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  %ns = memref.subview %n[4] [4] [1] : memref<8xf16> to memref<4xf16, strided<[1], offset: 4>>
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%ws : memref<4xf32, strided<[1], offset: 4>>) outs(%ns : memref<4xf16, strided<[1], offset: 4>>) {
  ^bb0(%a: f32, %o: f16):
    %h = arith.truncf %a : f32 to f16
    linalg.yield %h : f16
  }
  %all = memref.reinterpret_cast %ns to offset: [0], sizes: [8], strides: [1] : memref<4xf16, strided<[1], offset: 4>> to memref<8xf16>
  %c0 = arith.constant 0 : index
  %l = memref.load %all[%c0] : memref<8xf16>
  %r = arith.extf %l : f16 to f32
  return %r : f32
}
func.func @main() {
  %w = memref.alloc() : memref<8xf32>
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%w : memref<8xf32>)
  %k = arith.constant 7.0 : f16
  %r = call @f(%w, %k) : (memref<8xf32>, f16) -> f32
  vector.print %r : f32
  return
}
