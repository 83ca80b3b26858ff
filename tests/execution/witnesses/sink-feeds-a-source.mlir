// passes: canonicalize
// A cast downstream of the retyped values also feeds a cast upstream of them.

func.func @f(%y: i8, %p: i1) -> (i32, i8, i8) {
  %0 = arith.extsi %y : i8 to i32
  %1 = arith.select %p, %0, %0 : i32
  %2 = arith.trunci %1 : i32 to i8
  %3 = arith.extsi %2 : i8 to i32
  %4 = arith.trunci %3 : i32 to i8
  %5 = arith.select %p, %3, %0 : i32
  %6 = arith.trunci %5 : i32 to i8
  return %1, %4, %6 : i32, i8, i8
}
