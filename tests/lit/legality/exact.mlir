// RUN: castopt --pass='canonicalize' --split-input-file %s | FileCheck %s

// An attribute with no dot in its name may change what a cast means. This cast is not understood, and stays.

// CHECK: @cast_with_an_unlisted_attribute(
// CHECK: %[[W:[^ ]+]] = arith.extf {{.*}}flush_subnormals
// CHECK: %[[R:[^ ]+]] = arith.truncf %[[W]] :
// CHECK: return %[[R]] :
func.func @cast_with_an_unlisted_attribute(%x: f16) -> f16 {
  %wide = arith.extf %x {flush_subnormals} : f16 to f32
  %short = arith.truncf %wide : f32 to f16
  return %short : f16
}

// CHECK: {{^// -+$}}
// -----

// The trip from index to i64 and back is lossless, but the LLVM dialect has no index type.

// CHECK: @llvm_shuffle_takes_no_index(
// CHECK: llvm.shufflevector {{.*}} : vector<4xi64>
func.func @llvm_shuffle_takes_no_index(%offsets: vector<4xindex>) -> vector<4xindex> {
  %long = arith.index_cast %offsets : vector<4xindex> to vector<4xi64>
  %reversed = llvm.shufflevector %long, %long [3, 2, 1, 0] : vector<4xi64>
  %again = arith.index_cast %reversed : vector<4xi64> to vector<4xindex>
  return %again : vector<4xindex>
}

// CHECK: {{^// -+$}}
// -----

// The property zeroExtend makes the conversion read its bytes as unsigned. A fold must not lose it.
// Witness: the byte 0xFF gives 255.0, not -1.0.

// CHECK: @migraphx_zero_extension_before_a_float(
// CHECK: migraphx.convert{{.*}}zeroExtend{{.*}}4xi8
func.func @migraphx_zero_extension_before_a_float(%pixels: !migraphx.shaped<4xi8, 1>) -> !migraphx.shaped<4xf32, 1> {
  %words = "migraphx.convert"(%pixels) <{zeroExtend}> : (!migraphx.shaped<4xi8, 1>) -> !migraphx.shaped<4xi32, 1>
  %real = migraphx.convert %words : <4xi32, 1> to <4xf32, 1>
  return %real : !migraphx.shaped<4xf32, 1>
}

// CHECK: {{^// -+$}}
// -----

// Both casts are lossless, but Concat's schema has no 8-bit float. It may run in f16 or in f32.

// CHECK: @onnx_concat_takes_no_eight_bit_floats(
// CHECK: "onnx.Concat"{{.*}} -> tensor<8xf{{16|32}}>
func.func @onnx_concat_takes_no_eight_bit_floats(%packed: tensor<4xf8E4M3FN>) -> tensor<8xf32> {
  %half = "onnx.Cast"(%packed) {saturate = 1 : si64, to = f16} : (tensor<4xf8E4M3FN>) -> tensor<4xf16>
  %twice = "onnx.Concat"(%half, %half) {axis = 0 : si64} : (tensor<4xf16>, tensor<4xf16>) -> tensor<8xf16>
  %single = "onnx.Cast"(%twice) {saturate = 1 : si64, to = f32} : (tensor<8xf16>) -> tensor<8xf32>
  return %single : tensor<8xf32>
}

// CHECK: {{^// -+$}}
// -----

// The values fit, but onnx-mlir's Constant has no 4-bit result, so the cast is the only way to make one.

// CHECK: @onnx_constant_takes_no_four_bit_integers(
// CHECK: %[[C:[^ ]+]] = onnx.Constant {{.*}} : tensor<2xi8>
// CHECK: "onnx.Cast"(%[[C]])
func.func @onnx_constant_takes_no_four_bit_integers() -> tensor<2xi4> {
  %bytes = onnx.Constant dense<[2, -1]> : tensor<2xi8>
  %codes = "onnx.Cast"(%bytes) {saturate = 1 : si64, to = i4} : (tensor<2xi8>) -> tensor<2xi4>
  return %codes : tensor<2xi4>
}

// CHECK: {{^// -+$}}
// -----

// ONNX rounds a float to the nearest 4-bit integer, but truncates it to wider ones. The cast stays, or rounds.
// Witness: 2.7 and -1.7 give 3 and -2, not 2 and -1.

// CHECK: @onnx_float_constant_to_four_bits(
// CHECK: {{"onnx.Cast"|dense<\[3, -2\]>}}
func.func @onnx_float_constant_to_four_bits() -> tensor<2xi4> {
  %real = onnx.Constant dense<[2.7, -1.7]> : tensor<2xf32>
  %codes = "onnx.Cast"(%real) {saturate = 1 : si64, to = i4} : (tensor<2xf32>) -> tensor<2xi4>
  return %codes : tensor<2xi4>
}

// CHECK: {{^// -+$}}
// -----

// Both values, 0 and 1, fit a boolean, but StableHLO has no iota of booleans.

// CHECK: @stablehlo_iota_makes_no_booleans(
// CHECK-NOT: stablehlo.iota {{.*}}xi1>
// CHECK: return
// CHECK-NOT: stablehlo.iota {{.*}}xi1>
func.func @stablehlo_iota_makes_no_booleans() -> tensor<2xi1> {
  %steps = stablehlo.iota dim = 0 : tensor<2xi32>
  %is_second = stablehlo.convert %steps : (tensor<2xi32>) -> tensor<2xi1>
  return %is_second : tensor<2xi1>
}

// CHECK: {{^// -+$}}
// -----

// A weight that goes from f32 to bf16 and back is stored as bf16, at half the size, with one widening.

// CHECK: @torch_weight_ends_in_its_narrowest_type(
// CHECK-NOT: torch.prims.convert_element_type
// CHECK: %[[C:[^ ]+]] = torch.vtensor.literal({{.*}} : tensor<2x2xbf16>)
// CHECK-NOT: torch.vtensor.literal
// CHECK: %[[W:[^ ]+]] = torch.prims.convert_element_type %[[C]], {{.*}} -> !torch.vtensor<[2,2],f32>
// CHECK-NOT: {{torch.vtensor.literal|torch.prims.convert_element_type}}
// CHECK: torch.aten.mm {{.*}}, %[[W]] :
// CHECK-NOT: {{torch.vtensor.literal|torch.prims.convert_element_type}}
func.func @torch_weight_ends_in_its_narrowest_type(%x: !torch.vtensor<[1,2],f32>) -> !torch.vtensor<[1,2],f32> {
  %weight = torch.vtensor.literal(dense<[[1.1, 2.2], [3.3, 4.4]]> : tensor<2x2xf32>) : !torch.vtensor<[2,2],f32>
  %bfloat = torch.constant.int 15
  %float = torch.constant.int 6
  %short = torch.prims.convert_element_type %weight, %bfloat : !torch.vtensor<[2,2],f32>, !torch.int -> !torch.vtensor<[2,2],bf16>
  %wide = torch.prims.convert_element_type %short, %float : !torch.vtensor<[2,2],bf16>, !torch.int -> !torch.vtensor<[2,2],f32>
  %y = torch.aten.mm %x, %wide : !torch.vtensor<[1,2],f32>, !torch.vtensor<[2,2],f32> -> !torch.vtensor<[1,2],f32>
  return %y : !torch.vtensor<[1,2],f32>
}

// CHECK: {{^// -+$}}
// -----

// TOSA 1.0 cannot gather booleans, so the front end goes through i8. The casts cancel as numbers,
// but they are what makes the gather legal. The plain verifier accepts an i1 gather; tosa-validate does not.

// CHECK: @gather_of_booleans(
// CHECK: tosa.gather
func.func @gather_of_booleans(%flags: tensor<1x6x2xi1>, %rows: tensor<1x3xi32>) -> tensor<1x3x2xi1> {
  %bytes = tosa.cast %flags : (tensor<1x6x2xi1>) -> tensor<1x6x2xi8>
  %picked = tosa.gather %bytes, %rows : (tensor<1x6x2xi8>, tensor<1x3xi32>) -> tensor<1x3x2xi8>
  %chosen = tosa.cast %picked : (tensor<1x3x2xi8>) -> tensor<1x3x2xi1>
  return %chosen : tensor<1x3x2xi1>
}

// CHECK: {{^// -+$}}
// -----

// A comparison of two widenings could be narrow, but TOSA 1.0 compares integers as i32 only.

// CHECK: @tosa_integer_comparison_takes_only_words(
// CHECK: tosa.greater {{.*}}(tensor<4xi32>, tensor<4xi32>)
func.func @tosa_integer_comparison_takes_only_words(%left: tensor<4xi16>, %right: tensor<4xi16>) -> tensor<4xi1> {
  %a = tosa.cast %left : (tensor<4xi16>) -> tensor<4xi32>
  %b = tosa.cast %right : (tensor<4xi16>) -> tensor<4xi32>
  %above = tosa.greater %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return %above : tensor<4xi1>
}

// CHECK: {{^// -+$}}
// -----

// Unlike a linalg matmul, vector.contract needs both inputs in one element type, so a lone widening stays.

// CHECK: @vector_contraction_with_one_widened_input(
// CHECK: arith.extf
// CHECK: vector.contract {{.*}} : vector<8xf32>, vector<8xf32> into f32
#along = affine_map<(k) -> (k)>
#total = affine_map<(k) -> ()>
func.func @vector_contraction_with_one_widened_input(%weights: vector<8xf16>, %inputs: vector<8xf32>, %start: f32) -> f32 {
  %wide = arith.extf %weights : vector<8xf16> to vector<8xf32>
  %sum = vector.contract {indexing_maps = [#along, #along, #total], iterator_types = ["reduction"]} %wide, %inputs, %start : vector<8xf32>, vector<8xf32> into f32
  return %sum : f32
}

// CHECK: {{^// -+$}}
// -----

// An attribute with a dot in its name is discardable. It blocks nothing, and the retyped view carries it along.

// CHECK: @view_with_a_discardable_attribute(
// CHECK-NOT: f32
// CHECK: stablehlo.transpose {{.*}}mhlo.sharding = "{replicated}"{{.*}} -> tensor<3x2xbf16>
// CHECK-NOT: f32
func.func @view_with_a_discardable_attribute(%x: tensor<2x3xbf16>) -> tensor<3x2xbf16> {
  %wide = stablehlo.convert %x : (tensor<2x3xbf16>) -> tensor<2x3xf32>
  %transposed = stablehlo.transpose %wide, dims = [1, 0] {mhlo.sharding = "{replicated}"} : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %short = stablehlo.convert %transposed : (tensor<3x2xf32>) -> tensor<3x2xbf16>
  return %short : tensor<3x2xbf16>
}
