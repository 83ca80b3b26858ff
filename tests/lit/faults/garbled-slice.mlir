// RUN: castopt --pass=canonicalize --explain %s 2>&1 | FileCheck %s

// Operands are counted from the strides, so one that is neither a number nor a value would shift them.
// CHECK: how 'tensor.insert_slice' relates the sizes of its operands is not known
func.func @f(%x: tensor<4xf32>, %n: index, %y: tensor<6xf32>) -> tensor<6xf32> {
  %c = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %r = tensor.insert_slice %c into %y[2] [%n] [one] : tensor<?xf32> into tensor<6xf32>
  return %r : tensor<6xf32>
}
