// passes: remove-redundant-casts
// The rounded value leaves a branch, is widened, and is subtracted from the value that it was made of.
// Witness: 2049 leaves 1; if the branch yielded f32 it would leave 0.

// prints: 1.000000e+00
func.func @coding_error(%fresh: i1, %x: f32, %previous: f32) -> f32 {
  %code = scf.if %fresh -> (f16) {
    %short_x = arith.truncf %x : f32 to f16
    scf.yield %short_x : f16
  } else {
    %short_previous = arith.truncf %previous : f32 to f16
    scf.yield %short_previous : f16
  }
  %decoded = arith.extf %code : f16 to f32
  %error = arith.subf %x, %decoded : f32
  return %error : f32
}
func.func @main() -> f32 {
  %yes = arith.constant true
  %odd = arith.constant 2049.0 : f32
  %got = func.call @coding_error(%yes, %odd, %odd) : (i1, f32, f32) -> f32
  return %got : f32
}
