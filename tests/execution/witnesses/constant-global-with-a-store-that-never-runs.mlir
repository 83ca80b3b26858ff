// passes: canonicalize
// The store is undefined only if it runs.

memref.global "private" constant @g : memref<2xf32> = dense<[1.0, 2.0]>
func.func @f(%i: index, %v : f32) -> f16 {
  %g = memref.get_global @g : memref<2xf32>
  %l = memref.load %g[%i] : memref<2xf32>
  %h = arith.truncf %l : f32 to f16
  %f = arith.constant false
  scf.if %f {
    memref.store %v, %g[%i] : memref<2xf32>
  }
  return %h : f16
}
