// passes: remove-redundant-casts
// x + -narrow(x) is a subtraction too, also when the negation is done in the narrow type.
// Witness: 2049 leaves 1; without the rounding it leaves 0.

// prints: 1.000000e+00
func.func @low_part(%x: f32) -> f32 {
  %short = arith.truncf %x : f32 to f16
  %minus = arith.negf %short : f16
  %wide = arith.extf %minus : f16 to f32
  %low = arith.addf %wide, %x : f32
  return %low : f32
}
func.func @main() -> f32 {
  %odd = arith.constant 2049.0 : f32
  %got = func.call @low_part(%odd) : (f32) -> f32
  return %got : f32
}
