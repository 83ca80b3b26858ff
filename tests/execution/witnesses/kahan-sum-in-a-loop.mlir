// passes: remove-redundant-casts
// The f16 total is carried with its excess, which is the step that the rounded total took less the step that was asked for.
// Witness: 2048 + 1 + 1 + 1 gives the total 2052 and the excess 1, so 2051. Blind to the rounding, it gives 2048 or 2052.

// prints: 2.051000e+03
func.func @kahan(%start: f16, %term: f32, %count: index) -> (f16, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %out:2 = scf.for %i = %c0 to %count step %c1 iter_args(%total = %start, %excess = %zero) -> (f16, f32) {
    %asked = arith.subf %term, %excess : f32
    %before = arith.extf %total : f16 to f32
    %sum = arith.addf %before, %asked : f32
    %short = arith.truncf %sum : f32 to f16
    %after = arith.extf %short : f16 to f32
    %taken = arith.subf %after, %before : f32
    %over = arith.subf %taken, %asked : f32
    scf.yield %short, %over : f16, f32
  }
  return %out#0, %out#1 : f16, f32
}
func.func @main() -> f32 {
  %start = arith.constant 2048.0 : f16
  %term = arith.constant 1.0 : f32
  %count = arith.constant 3 : index
  %got:2 = func.call @kahan(%start, %term, %count) : (f16, f32, index) -> (f16, f32)
  %rounded = arith.extf %got#0 : f16 to f32
  %corrected = arith.subf %rounded, %got#1 : f32
  return %corrected : f32
}
