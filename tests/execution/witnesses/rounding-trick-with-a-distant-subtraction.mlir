// passes: remove-redundant-casts
// Adding 1536 and rounding to f16 rounds to a whole number. That holds however far away the subtraction is.

// prints: 2
func.func @to_whole(%x: f32, %one: f32) -> f32 {
  %shift = arith.constant 1536.0 : f32
  %sum = arith.addf %x, %shift : f32
  %short = arith.truncf %sum : f32 to f16
  %w0 = arith.extf %short : f16 to f32
  %w1 = arith.mulf %w0, %one : f32
  %w2 = arith.mulf %w1, %one : f32
  %w3 = arith.mulf %w2, %one : f32
  %w4 = arith.mulf %w3, %one : f32
  %w5 = arith.mulf %w4, %one : f32
  %w6 = arith.mulf %w5, %one : f32
  %w7 = arith.mulf %w6, %one : f32
  %w8 = arith.mulf %w7, %one : f32
  %w9 = arith.mulf %w8, %one : f32
  %w10 = arith.mulf %w9, %one : f32
  %w11 = arith.mulf %w10, %one : f32
  %w12 = arith.mulf %w11, %one : f32
  %w13 = arith.mulf %w12, %one : f32
  %w14 = arith.mulf %w13, %one : f32
  %w15 = arith.mulf %w14, %one : f32
  %w16 = arith.mulf %w15, %one : f32
  %w17 = arith.mulf %w16, %one : f32
  %w18 = arith.mulf %w17, %one : f32
  %w19 = arith.mulf %w18, %one : f32
  %w20 = arith.mulf %w19, %one : f32
  %w21 = arith.mulf %w20, %one : f32
  %w22 = arith.mulf %w21, %one : f32
  %w23 = arith.mulf %w22, %one : f32
  %w24 = arith.mulf %w23, %one : f32
  %w25 = arith.mulf %w24, %one : f32
  %w26 = arith.mulf %w25, %one : f32
  %w27 = arith.mulf %w26, %one : f32
  %w28 = arith.mulf %w27, %one : f32
  %w29 = arith.mulf %w28, %one : f32
  %w30 = arith.mulf %w29, %one : f32
  %w31 = arith.mulf %w30, %one : f32
  %w32 = arith.mulf %w31, %one : f32
  %w33 = arith.mulf %w32, %one : f32
  %w34 = arith.mulf %w33, %one : f32
  %w35 = arith.mulf %w34, %one : f32
  %w36 = arith.mulf %w35, %one : f32
  %w37 = arith.mulf %w36, %one : f32
  %w38 = arith.mulf %w37, %one : f32
  %w39 = arith.mulf %w38, %one : f32
  %w40 = arith.mulf %w39, %one : f32
  %whole = arith.subf %w40, %shift : f32
  return %whole : f32
}
func.func @main() {
  %x = arith.constant 2.3 : f32
  %one = arith.constant 1.0 : f32
  %whole = call @to_whole(%x, %one) : (f32, f32) -> f32
  vector.print %whole : f32
  return
}
