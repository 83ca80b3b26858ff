func.func @f(%x: !npu.tile<4x8xf32>, %w: !npu.tile<8x8xf16>, %i: i8) -> (!npu.tile<32xf32>, !npu.tile<8x8xf32>, i8) {
  %turned = npu.shuffle %x : !npu.tile<4x8xf32> -> !npu.tile<8x4xf32>
  %flat = npu.fold %turned : !npu.tile<8x4xf32> into !npu.tile<32xf32>
  %same = npu.keep %flat : !npu.tile<32xf32> to !npu.tile<32xf32>
  %most = npu.max %flat, %same : !npu.tile<32xf32>
  %square = npu.mac %w, %w : (!npu.tile<8x8xf16>, !npu.tile<8x8xf16>) -> !npu.tile<8x8xf32>
  return %most, %square, %i : !npu.tile<32xf32>, !npu.tile<8x8xf32>, i8
}
