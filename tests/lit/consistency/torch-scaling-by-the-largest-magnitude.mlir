// RUN: castopt --pass=remove-redundant-casts %s -o %t
// RUN: FileCheck --check-prefix=ROUNDED %s < %t || FileCheck --check-prefix=WIDE %s < %t
// Before quantising, a tensor is divided by its largest magnitude. Both rounded or both wide is right.
// Witness: 257 rounds to 256. Wide over rounded is 1.004, which is outside the range that the quantiser expects.

// ROUNDED: @scale(%[[X:[^: ]+]]:
// ROUNDED: torch.aten.to.dtype %[[X]], {{.*}}bf16
// ROUNDED-NOT: %[[X]]{{[ ,)]}}

// WIDE-NOT: bf16
// WIDE: torch.aten.div.Tensor
// WIDE-NOT: bf16
func.func @scale(%x: !torch.vtensor<[8],f32>) -> !torch.vtensor<[8],f32> {
  %bfloat = torch.constant.int 15
  %float = torch.constant.int 6
  %no = torch.constant.bool false
  %none = torch.constant.none
  %short = torch.aten.to.dtype %x, %bfloat, %no, %no, %none : !torch.vtensor<[8],f32>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[8],bf16>
  %sizes = torch.aten.abs %short : !torch.vtensor<[8],bf16> -> !torch.vtensor<[8],bf16>
  %peak = torch.aten.max %sizes : !torch.vtensor<[8],bf16> -> !torch.vtensor<[],bf16>
  %wide_peak = torch.aten.to.dtype %peak, %float, %no, %no, %none : !torch.vtensor<[],bf16>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[],f32>
  %wide_x = torch.aten.to.dtype %short, %float, %no, %no, %none : !torch.vtensor<[8],bf16>, !torch.int, !torch.bool, !torch.bool, !torch.none -> !torch.vtensor<[8],f32>
  %scaled = torch.aten.div.Tensor %wide_x, %wide_peak : !torch.vtensor<[8],f32>, !torch.vtensor<[],f32> -> !torch.vtensor<[8],f32>
  return %scaled : !torch.vtensor<[8],f32>
}
