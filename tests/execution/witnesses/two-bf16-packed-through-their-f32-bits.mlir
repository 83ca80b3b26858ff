// passes: remove-redundant-casts
// The widened bf16 has 16 low bits of zero, and the packing relies on it. Without the rounding, 1.0 comes back as NaN.

// prints: 1
func.func @pack(%a: f32, %b: f32) -> i32 {
  %c16 = arith.constant 16 : i32
  %ah = arith.truncf %a : f32 to bf16
  %aw = arith.extf %ah : bf16 to f32
  %bh = arith.truncf %b : f32 to bf16
  %bw = arith.extf %bh : bf16 to f32
  %ai = arith.bitcast %aw : f32 to i32
  %bi = arith.bitcast %bw : f32 to i32
  %low = arith.shrui %ai, %c16 : i32
  %both = arith.ori %low, %bi : i32
  return %both : i32
}
func.func @main() {
  %a = arith.constant 1.0 : f32
  %b = arith.constant 0.1 : f32
  %c16 = arith.constant 16 : i32
  %both = call @pack(%a, %b) : (f32, f32) -> i32
  %bits = arith.shli %both, %c16 : i32
  %first = arith.bitcast %bits : i32 to f32
  vector.print %first : f32
  return
}
