// passes: remove-redundant-casts
// One generic rounds a buffer into a local one, and the next subtracts that from the same source to get what was lost.
// Witness: 2049 leaves 1; if the local buffer were widened it would leave 0.

// prints: 1.000000e+00
#each = affine_map<(d0) -> (d0)>
func.func @rounding_error(%x: memref<1xf32>, %lost: memref<1xf32>) {
  %halves = memref.alloca() : memref<1xf16>
  linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]} ins(%x : memref<1xf32>) outs(%halves : memref<1xf16>) {
  ^bb0(%value: f32, %unused: f16):
    %short = arith.truncf %value : f32 to f16
    linalg.yield %short : f16
  }
  linalg.generic {indexing_maps = [#each, #each, #each], iterator_types = ["parallel"]} ins(%x, %halves : memref<1xf32>, memref<1xf16>) outs(%lost : memref<1xf32>) {
  ^bb0(%exact: f32, %half: f16, %unused: f32):
    %wide = arith.extf %half : f16 to f32
    %error = arith.subf %exact, %wide : f32
    linalg.yield %error : f32
  }
  return
}
func.func @main() -> f32 {
  %c0 = arith.constant 0 : index
  %odd = arith.constant 2049.0 : f32
  %x = memref.alloca() : memref<1xf32>
  %lost = memref.alloca() : memref<1xf32>
  memref.store %odd, %x[%c0] : memref<1xf32>
  func.call @rounding_error(%x, %lost) : (memref<1xf32>, memref<1xf32>) -> ()
  %got = memref.load %lost[%c0] : memref<1xf32>
  return %got : f32
}
