// RUN: castopt --pass=canonicalize --split-input-file %s | FileCheck %s
// RUN: castopt --pass=canonicalize --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s --check-prefix=WHY

// CHECK-LABEL: @codes_come_back
// CHECK-NEXT: return %x, %y, %z, %bytes
!byte = !quant.uniform<u8:f16, 0.25:128>
!channels = tensor<2x3x!quant.uniform<i16<-32767:32767>:f32:0, {2.000000e-01:-3, 0.5}>>
!blocks = tensor<2x4x!quant.uniform<i4:f16:{0:1, 1:2}, {{1.0, 2.0}, {0.5:1, 4.0}}>>
func.func @codes_come_back(%x: tensor<4x!byte>, %y: !channels, %z: !blocks, %bytes: i8) -> (tensor<4x!byte>, !channels, !blocks, i8) {
  %0 = quant.dcast %x : tensor<4x!byte> to tensor<4xf16>
  %1 = quant.qcast %0 : tensor<4xf16> to tensor<4x!byte>
  %2 = "quant.dcast"(%y) : (!channels) -> tensor<2x3xf32>
  %3 = "quant.qcast"(%2) : (tensor<2x3xf32>) -> !channels
  %4 = quant.dcast %z : !blocks to tensor<2x4xf16>
  %5 = quant.qcast %4 : tensor<2x4xf16> to !blocks
  %6 = quant.scast %bytes : i8 to !byte
  %7 = quant.scast %6 : !byte to i8
  return %1, %3, %5, %7 : tensor<4x!byte>, !channels, !blocks, i8
}

// -----

// WHY: passing through a quantized type is quantisation
!codes = !quant.uniform<i8:f32, 0.5>
func.func @quantisation(%x: f32) -> f32 {
  %0 = quant.qcast %x : f32 to !codes
  %1 = quant.dcast %0 : !codes to f32
  return %1 : f32
}

// -----

// WHY: the codes start as !fine, and end as another type
!fine = !quant.uniform<i8:f32, 0.25>
!coarse = !quant.uniform<i8:f32, 0.5>
func.func @another_scale(%x: !fine) -> !coarse {
  %0 = quant.dcast %x : !fine to f32
  %1 = quant.qcast %0 : f32 to !coarse
  return %1 : !coarse
}

// -----

// In the second channel, the large codes overflow.
// WHY: f16 may not tell all the codes apart
!codes = tensor<2x!quant.uniform<i8:f16:0, {0.5, 1024.0}>>
func.func @codes_merge(%x: !codes) -> !codes {
  %0 = quant.dcast %x : !codes to tensor<2xf16>
  %1 = quant.qcast %0 : tensor<2xf16> to !codes
  return %1 : !codes
}

// -----

// WHY: the parameters of the quantisation are not understood
!codes = !quant.any<i8:f32>
func.func @not_uniform(%x: !codes) -> !codes {
  %0 = quant.dcast %x : !codes to f32
  %1 = quant.qcast %0 : f32 to !codes
  return %1 : !codes
}

// -----

// CHECK-LABEL: @protected
// CHECK-COUNT-2: quant.scast
!codes = !quant.uniform<i8:f32, 0.5>
func.func @protected(%x: i8) -> i8 {
  %0 = quant.scast %x {castopt.keep} : i8 to !codes
  %1 = quant.scast %0 : !codes to i8
  return %1 : i8
}
