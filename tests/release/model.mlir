func.func @f(%x: i8, %y: tensor<4xf32>, %z: tensor<10xf16>) -> (i8, tensor<4xf32>) {
  %wide = arith.extsi %x : i8 to i32
  %back = arith.trunci %wide : i32 to i8
  %half = arith.truncf %y : tensor<4xf32> to tensor<4xf16>
  %rounded = arith.extf %half : tensor<4xf16> to tensor<4xf32>
  %single = arith.extf %z : tensor<10xf16> to tensor<10xf32>
  %double = arith.extf %single : tensor<10xf32> to tensor<10xf64>
  loom.weave %double
  loom.weave %x
  return %back, %rounded : i8, tensor<4xf32>
}
