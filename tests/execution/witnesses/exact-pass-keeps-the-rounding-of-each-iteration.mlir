// passes: canonicalize
// Carrying the wide value changes the result, so only remove-redundant-casts may do it.
// Witness: 2048 + 1 rounds back to 2048 at each of four iterations; carried wide it would reach 2052.

// prints: 2.048000e+03
func.func @count_up(%start: f32, %step: f32, %trips: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = arith.truncf %start : f32 to f16
  %last = scf.for %i = %c0 to %trips step %c1 iter_args(%held = %first) -> (f16) {
    %wide = arith.extf %held : f16 to f32
    %more = arith.addf %wide, %step : f32
    %short = arith.truncf %more : f32 to f16
    scf.yield %short : f16
  }
  %end = arith.extf %last : f16 to f32
  return %end : f32
}
func.func @main() -> f32 {
  %start = arith.constant 2048.0 : f32
  %step = arith.constant 1.0 : f32
  %trips = arith.constant 4 : index
  %got = func.call @count_up(%start, %step, %trips) : (f32, f32, index) -> f32
  return %got : f32
}
