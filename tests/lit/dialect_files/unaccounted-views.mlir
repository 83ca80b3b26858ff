// RUN: castopt --dialect-file=%S/plain.toml --pass=remove-redundant-casts --verify-diagnostics %s | FileCheck %s

// CHECK-LABEL: @positions
// CHECK-NOT: f16
// CHECK: return
func.func @positions(%x: tensor<4xf32>, %i: index) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  %y = npu.shuffle %h[%i] order [[0], [-1]] : tensor<4xf16>, index -> tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @list_of_floats
// CHECK: npu.narrow
// CHECK: npu.widen
func.func @list_of_floats(%x: tensor<4xf32>) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  // expected-warning @+1 {{does not account for 'gain'}}
  %y = npu.shuffle %h gain [0.5] : tensor<4xf16> -> tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @dictionary
// CHECK: npu.narrow
// CHECK: npu.widen
func.func @dictionary(%x: tensor<4xf32>) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  // expected-warning @+1 {{does not account for 'fill'}}
  %y = "npu.shuffle"(%h) {fill = 0.1 : f16} : (tensor<4xf16>) -> tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @setting
// CHECK: npu.narrow
// CHECK: npu.widen
func.func @setting(%x: tensor<4xf32>) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  // expected-warning @+1 {{does not account for 'slope'}}
  %y = npu.relu %h, slope = 0.1 : tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @list_on_a_monotone_op
// CHECK: npu.narrow
// CHECK: npu.widen
func.func @list_on_a_monotone_op(%x: tensor<4xf32>) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  // expected-warning @+1 {{does not account for 'bounds'}}
  %y = npu.relu %h bounds [0, 2049] : tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @unnamed
// CHECK: npu.narrow
// CHECK: npu.widen
func.func @unnamed(%x: tensor<4xf32>) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  // expected-warning @+1 {{does not account for '6.1'}}
  %y = npu.relu %h, 6.1 : tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @operand
// CHECK: npu.narrow
// CHECK: npu.widen
func.func @operand(%x: tensor<4xf32>, %s: f32) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  // expected-warning @+1 {{does not account for operand 2}}
  %y = npu.shuffle %h, %s : (tensor<4xf16>, f32) -> tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @operand_of_the_same_type
// CHECK: npu.narrow
// CHECK: npu.widen
func.func @operand_of_the_same_type(%x: tensor<4xf32>, %b: tensor<4xf16>) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  // expected-warning @+1 {{operand 2 is written with the type of the result}}
  %y = npu.relu %h, %b : tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @two_results
// CHECK: npu.narrow
// CHECK: npu.widen
func.func @two_results(%x: tensor<4xf32>) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  // expected-warning @+1 {{it has 2 results, and the dialect file declares 1}}
  %y, %at = npu.relu %h : (tensor<4xf16>) -> (tensor<4xf16>, tensor<4xi32>)
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @two_results_and_one_type
// CHECK: npu.narrow
// CHECK: npu.widen
func.func @two_results_and_one_type(%x: tensor<4xf32>) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  // expected-warning @+1 {{does not have one name and one type for each result}}
  %y, %z = npu.relu %h : tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

// CHECK-LABEL: @region
// CHECK: npu.narrow
// CHECK: npu.widen
func.func @region(%x: tensor<4xf32>) -> tensor<4xf32> {
  %h = npu.narrow %x : tensor<4xf32> to tensor<4xf16>
  // expected-warning @+1 {{it has a region}}
  %y = "npu.relu"(%h) ({
    "npu.end"() : () -> ()
  }) : (tensor<4xf16>) -> tensor<4xf16>
  %w = npu.widen %y : tensor<4xf16> to tensor<4xf32>
  return %w : tensor<4xf32>
}

func.func @memory(%m: memref<4xf16>) -> memref<4xf16> {
  // expected-warning @+1 {{it works on memrefs}}
  %view = npu.shuffle %m : memref<4xf16> -> memref<4xf16>
  return %view : memref<4xf16>
}

func.func @converts(%x: tensor<4xf32>) -> tensor<4xf16> {
  // expected-warning @+1 {{it changes the element type}}
  %y = npu.shuffle %x : tensor<4xf32> -> tensor<4xf16>
  return %y : tensor<4xf16>
}
