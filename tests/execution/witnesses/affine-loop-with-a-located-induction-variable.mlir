// passes: canonicalize
// mlir-opt --mlir-print-debuginfo prints every affine.for so.

func.func @f() {
  affine.for %i loc("a.py":3:14) = 0 to 4 {
  }
  return
}
