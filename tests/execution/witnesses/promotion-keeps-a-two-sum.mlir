// passes: promote-floats{ops=all}
// A two-sum wants the error of its f16 addition. Promotion keeps a rounding for the same reasons as its removal does.

// prints: 1
func.func @lost_part(%large: f16, %small: f16) -> f16 {
  %sum = arith.addf %large, %small : f16
  %kept = arith.subf %sum, %large : f16
  %lost = arith.subf %small, %kept : f16
  return %lost : f16
}
func.func @main() {
  %large = arith.constant 2048.0 : f16
  %small = arith.constant 1.0 : f16
  %lost = call @lost_part(%large, %small) : (f16, f16) -> f16
  %shown = arith.extf %lost : f16 to f32
  vector.print %shown : f32
  return
}
