// RUN: castopt --pass=remove-redundant-casts %s -o %t
// RUN: FileCheck --check-prefix=ROUNDED %s < %t || FileCheck --check-prefix=WIDE %s < %t
// A one-hot mask marks the scores that reach the row's maximum. Both rounded or both wide is right.
// Witness: the top score 2051 rounds to 2052. Wide, it is below the rounded maximum, and the mask is empty.

// ROUNDED: @one_hot(%[[X:[^: ]+]]:
// ROUNDED: tosa.cast %[[X]] : {{.*}}f16
// ROUNDED-NOT: %[[X]]{{[ ,)]}}

// WIDE-NOT: f16
// WIDE: tosa.greater_equal
// WIDE-NOT: f16
func.func @one_hot(%scores: tensor<2x6xf32>) -> tensor<2x6xi1> {
  %short = tosa.cast %scores : (tensor<2x6xf32>) -> tensor<2x6xf16>
  %peak = tosa.reduce_max %short {axis = 1 : i32} : (tensor<2x6xf16>) -> tensor<2x1xf16>
  %wide_peak = tosa.cast %peak : (tensor<2x1xf16>) -> tensor<2x1xf32>
  %wide_scores = tosa.cast %short : (tensor<2x6xf16>) -> tensor<2x6xf32>
  %mask = tosa.greater_equal %wide_scores, %wide_peak : (tensor<2x6xf32>, tensor<2x1xf32>) -> tensor<2x6xi1>
  return %mask : tensor<2x6xi1>
}
