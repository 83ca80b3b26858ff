// passes: canonicalize
// One arm extends the sign and the other extends with zeros, so no one cast can move after the branch.
// Witness: the byte 0xFF is -1 in one arm and 255 in the other, which add up to 254.

// prints: 254
func.func @read_byte(%signed: i1, %a: i8, %b: i8) -> i32 {
  %word = scf.if %signed -> (i32) {
    %with_sign = arith.extsi %a : i8 to i32
    scf.yield %with_sign : i32
  } else {
    %with_zeros = arith.extui %b : i8 to i32
    scf.yield %with_zeros : i32
  }
  return %word : i32
}
func.func @main() -> i32 {
  %yes = arith.constant true
  %no = arith.constant false
  %ones = arith.constant -1 : i8
  %first = func.call @read_byte(%yes, %ones, %ones) : (i1, i8, i8) -> i32
  %second = func.call @read_byte(%no, %ones, %ones) : (i1, i8, i8) -> i32
  %both = arith.addi %first, %second : i32
  return %both : i32
}
