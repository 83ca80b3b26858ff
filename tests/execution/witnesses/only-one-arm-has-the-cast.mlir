// passes: canonicalize
// The other arm yields a full word, so the branch cannot yield a byte.
// Witness: the word 300 comes out as 300; through i8 it would be 44.

// prints: 300
func.func @byte_or_word(%which: i1, %byte: i8, %word: i32) -> i64 {
  %picked = scf.if %which -> (i32) {
    %wide = arith.extsi %byte : i8 to i32
    scf.yield %wide : i32
  } else {
    scf.yield %word : i32
  }
  %long = arith.extsi %picked : i32 to i64
  return %long : i64
}
func.func @main() -> i32 {
  %no = arith.constant false
  %byte = arith.constant 1 : i8
  %word = arith.constant 300 : i32
  %got = func.call @byte_or_word(%no, %byte, %word) : (i1, i8, i32) -> i64
  %shown = arith.trunci %got : i64 to i32
  return %shown : i32
}
