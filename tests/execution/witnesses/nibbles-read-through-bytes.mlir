// passes: canonicalize
// Vectors pack types under a byte, and memory does not.

// prints: ( 1, 2, 3, 4 )
func.func @f(%x: tensor<4xi8>, %i: index) -> vector<4xi32> {
  %q = arith.trunci %x : tensor<4xi8> to tensor<4xi4>
  %a = arith.extsi %q : tensor<4xi4> to tensor<4xi8>
  %z = arith.constant 0 : i8
  %r = vector.transfer_read %a[%i], %z {in_bounds = [true]} : tensor<4xi8>, vector<4xi8>
  %b = arith.extsi %r : vector<4xi8> to vector<4xi32>
  return %b : vector<4xi32>
}
func.func @main() {
  %x = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi8>
  %i = arith.constant 0 : index
  %r = call @f(%x, %i) : (tensor<4xi8>, index) -> vector<4xi32>
  vector.print %r : vector<4xi32>
  return
}
