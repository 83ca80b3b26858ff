// passes: remove-redundant-casts
// A length is twice the period, computed in f16, so the period divides it only if it is rounded as well.
// Witness: the period 2049 rounds to 2048, and 4096 leaves 0. Divided by the wide period it leaves 2047.

// prints: 0.000000e+00
func.func @phase_after_two_periods(%period: f32) -> f32 {
  %short = arith.truncf %period : f32 to f16
  %length = arith.addf %short, %short : f16
  %wide_length = arith.extf %length : f16 to f32
  %wide_period = arith.extf %short : f16 to f32
  %phase = arith.remf %wide_length, %wide_period : f32
  return %phase : f32
}
func.func @main() -> f32 {
  %odd = arith.constant 2049.0 : f32
  %got = func.call @phase_after_two_periods(%odd) : (f32) -> f32
  return %got : f32
}
