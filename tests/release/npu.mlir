func.func @f(%x: !npu.tile<4x8xf32>, %w: !npu.tile<8x8xf16>, %i: i8) -> (!npu.tile<32xf32>, !npu.tile<8x8xf32>, i8) {
  %half = npu.truncate_float %x : !npu.tile<4x8xf32> to !npu.tile<4x8xf16>
  %turned = npu.shuffle %half : !npu.tile<4x8xf16> -> !npu.tile<8x4xf16>
  %flat = npu.fold %turned : !npu.tile<8x4xf16> into !npu.tile<32xf16>
  %same = npu.keep %flat : !npu.tile<32xf16> to !npu.tile<32xf16>
  %most = npu.max %flat, %same : !npu.tile<32xf16>
  %wide = npu.extend_float %most : !npu.tile<32xf16> to !npu.tile<32xf32>
  %square = npu.mac %w, %w : (!npu.tile<8x8xf16>, !npu.tile<8x8xf16>) -> !npu.tile<8x8xf16>
  %sum = npu.extend_float %square : !npu.tile<8x8xf16> to !npu.tile<8x8xf32>
  %long = npu.sign_extend %i : i8 to i32
  %short = npu.truncate %long : i32 to i8
  return %wide, %sum, %short : !npu.tile<32xf32>, !npu.tile<8x8xf32>, i8
}
