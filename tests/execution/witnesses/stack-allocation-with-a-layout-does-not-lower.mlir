// passes: canonicalize
// An alloca with an explicit layout no longer lowers, so canonicalize leaves it, as it leaves a heap allocation.

func.func @use(%m: memref<4x4xf32, strided<[4, 1]>>) { return }
func.func @main() {
  %m = memref.alloca() : memref<4x4xf32>
  %c = memref.cast %m : memref<4x4xf32> to memref<4x4xf32, strided<[4, 1]>>
  call @use(%c) : (memref<4x4xf32, strided<[4, 1]>>) -> ()
  return
}
