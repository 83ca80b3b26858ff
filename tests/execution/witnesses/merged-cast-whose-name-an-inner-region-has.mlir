// passes: canonicalize
// The dominating cast comes later in the text, and a region before it uses the same name.

// prints: 5
// prints: 99
// prints: 5
func.func @f(%x: i8, %p: i1) {
  cf.br ^bb2
^bb1:
  %d = arith.extsi %x : i8 to i32
  scf.if %p {
    %c = arith.constant 99 : i32
    vector.print %c : i32
    vector.print %d : i32
  }
  return
^bb2:
  %c = arith.extsi %x : i8 to i32
  vector.print %c : i32
  cf.br ^bb1
}
func.func @main() {
  %x = arith.constant 5 : i8
  %t = arith.constant true
  call @f(%x, %t) : (i8, i1) -> ()
  return
}
