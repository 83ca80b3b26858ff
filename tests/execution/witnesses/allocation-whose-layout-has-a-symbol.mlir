// passes: canonicalize
// An allocation needs an operand for each symbol of its layout, used or not.

#m = affine_map<(d0, d1)[s0] -> (d0 * 4 + d1)>
func.func @f() -> memref<4x4xf32, #m> {
  %m = memref.alloca() : memref<4x4xf32>
  %c = memref.cast %m : memref<4x4xf32> to memref<4x4xf32, #m>
  return %c : memref<4x4xf32, #m>
}
