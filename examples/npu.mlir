func.func @layer(%x: !npu.tile<4x8xf32>, %w: !npu.tile<8x8xf16>) -> (!npu.tile<8x4xf32>, !npu.tile<8x8xf32>) {
  %half = npu.narrow %x : !npu.tile<4x8xf32> to !npu.tile<4x8xf16>
  %turned = npu.shuffle %half order [1, 0] : !npu.tile<4x8xf16> -> !npu.tile<8x4xf16>
  %active = npu.relu %turned : !npu.tile<8x4xf16>
  %wide = npu.widen %active : !npu.tile<8x4xf16> to !npu.tile<8x4xf32>
  %square = npu.mac %w, %w : (!npu.tile<8x8xf16>, !npu.tile<8x8xf16>) -> !npu.tile<8x8xf16>
  %sum = npu.widen %square : !npu.tile<8x8xf16> to !npu.tile<8x8xf32>
  return %wide, %sum : !npu.tile<8x4xf32>, !npu.tile<8x8xf32>
}
// CHECK-NOT: npu.narrow
// CHECK: npu.mac {{.*}} -> !npu.tile<8x8xf32>
// CHECK-NEXT: return
