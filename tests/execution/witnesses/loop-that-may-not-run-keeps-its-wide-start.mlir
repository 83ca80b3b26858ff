// passes: canonicalize
// Every iteration yields a widened f16, but the initial value is any f32, and it comes out as it is if no iteration runs.
// Witness: 2049 after no iteration is 2049; a loop that carried f16 would give 2048.

// prints: 2.049000e+03
func.func @square_often(%start: f32, %trips: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %trips step %c1 iter_args(%held = %start) -> (f32) {
    %half = arith.truncf %held : f32 to f16
    %square = arith.mulf %half, %half : f16
    %next = arith.extf %square : f16 to f32
    scf.yield %next : f32
  }
  return %last : f32
}
func.func @main() -> f32 {
  %start = arith.constant 2049.0 : f32
  %none = arith.constant 0 : index
  %got = func.call @square_often(%start, %none) : (f32, index) -> f32
  return %got : f32
}
