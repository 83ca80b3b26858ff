// passes: canonicalize{calls=true}
// One caller extends the sign of its byte and the other extends with zeros, so the cast cannot move into the callee.
// Witness: 0xFF arrives as -1 and as 255, whose squares add up to 65026.

// prints: 65026
func.func private @square(%word: i32) -> i32 {
  %square = arith.muli %word, %word : i32
  return %square : i32
}
func.func @both_readings(%byte: i8) -> i32 {
  %with_sign = arith.extsi %byte : i8 to i32
  %first = func.call @square(%with_sign) : (i32) -> i32
  %with_zeros = arith.extui %byte : i8 to i32
  %second = func.call @square(%with_zeros) : (i32) -> i32
  %sum = arith.addi %first, %second : i32
  return %sum : i32
}
func.func @main() -> i32 {
  %ones = arith.constant -1 : i8
  %got = func.call @both_readings(%ones) : (i8) -> i32
  return %got : i32
}
