// passes: canonicalize
// Both names are the same global.

memref.global "private" constant @"a b" : memref<2xf32> = dense<[1.0, 2.0]>
func.func @f(%i: index) -> f16 {
  %g = memref.get_global @"a b" : memref<2xf32>
  %l = memref.load %g[%i] : memref<2xf32>
  %h = arith.truncf %l : f32 to f16
  return %h : f16
}
func.func @g(%i: index) -> f32 {
  %g = memref.get_global @"a\20b" : memref<2xf32>
  %l = memref.load %g[%i] : memref<2xf32>
  return %l : f32
}
