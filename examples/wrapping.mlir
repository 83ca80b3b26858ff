// A checksum that relies on its 8 bits wrapping. With integers=true, --compare finds that and blames the pair.
func.func @checksum(%x: tensor<64xi32>) -> tensor<64xi32> {
  %short = arith.trunci %x : tensor<64xi32> to tensor<64xi16>
  %long = arith.extsi %short : tensor<64xi16> to tensor<64xi32>
  %square = arith.muli %long, %long : tensor<64xi32>
  %byte = arith.trunci %square : tensor<64xi32> to tensor<64xi8>
  %wrapped = arith.extsi %byte : tensor<64xi8> to tensor<64xi32>
  %sum = arith.addi %wrapped, %x : tensor<64xi32>
  return %sum : tensor<64xi32>
}
