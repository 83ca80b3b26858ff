// passes: remove-redundant-casts
// The addition is no running total, as its slot is reset at each iteration, so the result is the rounding error of %x.

// prints: -1
func.func @rounding_error(%x: f32, %zero: f32, %n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %short = arith.truncf %x : f32 to f16
  %wide = arith.extf %short : f16 to f32
  %last:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %zero, %b = %zero) -> (f32, f32) {
    %sum = arith.addf %a, %wide : f32
    scf.yield %zero, %sum : f32, f32
  }
  %error = arith.subf %last#1, %x : f32
  return %error : f32
}
func.func @main() {
  %x = arith.constant 2049.0 : f32
  %zero = arith.constant 0.0 : f32
  %n = arith.constant 3 : index
  %error = call @rounding_error(%x, %zero, %n) : (f32, f32, index) -> f32
  vector.print %error : f32
  return
}
