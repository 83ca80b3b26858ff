// RUN: castopt --pass=canonicalize --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY --input-file=%t

// CHECK-LABEL: @best_class
// CHECK-NEXT: %long = tosa.argmax %logits {axis = 1 : i32} : (tensor<?x100xf32>) -> tensor<?xi32>
// CHECK-NEXT: return %long
func.func @best_class(%logits: tensor<?x100xf32>) -> tensor<?xi32> {
  %long = tosa.argmax %logits {axis = 1 : i32} : (tensor<?x100xf32>) -> tensor<?xi64>
  %class = tosa.cast %long : (tensor<?xi64>) -> tensor<?xi32>
  return %class : tensor<?xi32>
}

// -----

// CHECK-LABEL: @unknown_length
// CHECK: tosa.cast
// WHY: some of the elements are computed in i64 by 'tosa.argmax'
func.func @unknown_length(%logits: tensor<4x?xf32>) -> tensor<4xi32> {
  %long = tosa.argmax %logits {axis = 1 : i32} : (tensor<4x?xf32>) -> tensor<4xi64>
  %class = tosa.cast %long : (tensor<4xi64>) -> tensor<4xi32>
  return %class : tensor<4xi32>
}

// -----

// WHY: 'tosa.argmax' may not take i8
func.func @to_bytes(%logits: tensor<4x100xf32>) -> tensor<4xi8> {
  %word = tosa.argmax %logits {axis = 1 : i32} : (tensor<4x100xf32>) -> tensor<4xi32>
  %class = tosa.cast %word : (tensor<4xi32>) -> tensor<4xi8>
  return %class : tensor<4xi8>
}
