// RUN: castopt --pass=canonicalize --explain --split-input-file %s -o /dev/null 2>&1 | FileCheck %s

// CHECK: 'arith.shli' may give another result, or none, in i8
func.func @f(%x: i8, %y: i8) -> i8 {
  %a = arith.extui %x : i8 to i32
  %b = arith.extui %y : i8 to i32
  %s = arith.shli %a, %b : i32
  %n = arith.trunci %s : i32 to i8
  return %n : i8
}

// -----

// CHECK: 'func.return' uses the elements as i32
func.func @f(%x: i8) -> (i8, i32) {
  %a = arith.extui %x : i8 to i32
  %s = arith.addi %a, %a : i32
  %n = arith.trunci %s : i32 to i8
  func.return %n, %s : i8, i32
}

// -----

// CHECK: no fewer casts would be left
func.func @f(%x: i8, %y: i8) -> (i1, i32, i32) {
  %a = arith.extui %x : i8 to i32
  %b = arith.extui %y : i8 to i32
  %r = arith.cmpi eq, %a, %b : i32
  return %r, %a, %b : i1, i32, i32
}

// -----

// CHECK: castopt.keep protects it
func.func @f(%x: i8) -> i8 {
  %a = arith.extui %x : i8 to i32
  %s = arith.addi %a, %a {castopt.keep} : i32
  %n = arith.trunci %s : i32 to i8
  return %n : i8
}

// -----

// CHECK: the back end iree does not run 'arith.addi' on i4
func.func @f(%x: tensor<2xi4>) -> tensor<2xi4> {
  %a = arith.extui %x : tensor<2xi4> to tensor<2xi32>
  %s = arith.addi %a, %a : tensor<2xi32>
  %n = arith.trunci %s : tensor<2xi32> to tensor<2xi4>
  return %n : tensor<2xi4>
}

// -----

// CHECK: 'tosa.add' may not take i8
func.func @f(%x: tensor<2xi8>) -> tensor<2xi8> {
  %a = tosa.cast %x : (tensor<2xi8>) -> tensor<2xi32>
  %s = tosa.add %a, %a : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %n = tosa.cast %s : (tensor<2xi32>) -> tensor<2xi8>
  return %n : tensor<2xi8>
}

// -----

// An overflow is an error in TOSA.
// CHECK: 'tosa.add' may give another result, or none, in i32
func.func @f(%x: tensor<2xi32>) -> tensor<2xi32> {
  %a = tosa.cast %x : (tensor<2xi32>) -> tensor<2xi64>
  %s = tosa.add %a, %a : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
  %n = tosa.cast %s : (tensor<2xi64>) -> tensor<2xi32>
  return %n : tensor<2xi32>
}

// -----

// CHECK: 'torch.aten.lt.Scalar' may give another result, or none, in si8
func.func @f(%x: !torch.vtensor<[4],si8>) -> !torch.vtensor<[4],i1> {
  %limit = torch.constant.int 200
  %int = torch.constant.int 3
  %a = torch.prims.convert_element_type %x, %int : !torch.vtensor<[4],si8>, !torch.int -> !torch.vtensor<[4],si32>
  %r = torch.aten.lt.Scalar %a, %limit : !torch.vtensor<[4],si32>, !torch.int -> !torch.vtensor<[4],i1>
  return %r : !torch.vtensor<[4],i1>
}

// -----

// CHECK: f16 may not hold a constant exactly
func.func @f(%x: !torch.vtensor<[4],f16>) -> !torch.vtensor<[4],i1> {
  %limit = torch.constant.float 1.000000e-01
  %float = torch.constant.int 6
  %a = torch.prims.convert_element_type %x, %float : !torch.vtensor<[4],f16>, !torch.int -> !torch.vtensor<[4],f32>
  %r = torch.aten.lt.Scalar %a, %limit : !torch.vtensor<[4],f32>, !torch.float -> !torch.vtensor<[4],i1>
  return %r : !torch.vtensor<[4],i1>
}

// -----

// CHECK: 'stablehlo.compare' tells NaNs apart
func.func @f(%x: tensor<2xf16>) -> tensor<2xi1> {
  %a = stablehlo.convert %x : (tensor<2xf16>) -> tensor<2xf32>
  %r = stablehlo.compare LT, %a, %a, TOTALORDER : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
  return %r : tensor<2xi1>
}

// -----

// CHECK: the back end mlir does not run 'arith.cmpf' on f8E5M2
func.func @f(%x: f8E5M2) -> i1 {
  %a = arith.extf %x : f8E5M2 to f32
  %r = arith.cmpf uno, %a, %a : f32
  return %r : i1
}

// -----

// CHECK: this is how a target without f16 arithmetic does 'arith.addf'
func.func @f(%x: f16) -> f16 {
  %a = arith.extf %x : f16 to f32
  %s = arith.addf %a, %a : f32
  %n = arith.truncf %s : f32 to f16
  return %n : f16
}

// -----

// CHECK: 'linalg.matmul' would convert i8 inputs in another way
func.func @f(%x: tensor<2x2xi8>, %o: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %a = arith.extui %x : tensor<2x2xi8> to tensor<2x2xi32>
  %r = linalg.matmul ins(%a, %a : tensor<2x2xi32>, tensor<2x2xi32>) outs(%o : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// -----

// CHECK: MLIR's default lowering takes no 'vector.contract' of mixed types
#each = affine_map<(k) -> (k)>
func.func @f(%x: vector<2xi8>, %o: i32) -> i32 {
  %a = arith.extsi %x : vector<2xi8> to vector<2xi32>
  %r = vector.contract {indexing_maps = [#each, #each, affine_map<(k) -> ()>], iterator_types = ["reduction"]} %a, %a, %o : vector<2xi32>, vector<2xi32> into i32
  return %r : i32
}

// -----

// CHECK: i8 does not hold every value of 'stablehlo.iota'
// CHECK: no back end is known to run 'stablehlo.iota' on f8E4M3FN
func.func @f() -> (tensor<129xi8>, tensor<4xf8E4M3FN>) {
  %i = stablehlo.iota dim = 0 : tensor<129xi32>
  %n = stablehlo.convert %i : (tensor<129xi32>) -> tensor<129xi8>
  %j = stablehlo.iota dim = 0 : tensor<4xi32>
  %m = stablehlo.convert %j : (tensor<4xi32>) -> tensor<4xf8E4M3FN>
  return %n, %m : tensor<129xi8>, tensor<4xf8E4M3FN>
}

// -----

// CHECK: the elements would be stored as index
func.func @f(%x: index, %i: index) -> index {
  %a = arith.index_cast %x : index to i64
  %s = arith.addi %a, %a : i64
  %t = tensor.from_elements %s, %a : tensor<2xi64>
  %e = tensor.extract %t[%i] : tensor<2xi64>
  %p = arith.muli %e, %e : i64
  %n = arith.index_cast %p : i64 to index
  return %n : index
}

// -----

// CHECK: no back end is known to run 'linalg.matmul' from i1
func.func @f(%x: tensor<2x2xi1>, %o: tensor<2x2xi32>) -> tensor<2x2xi32> {
  %a = arith.extsi %x : tensor<2x2xi1> to tensor<2x2xi32>
  %r = linalg.matmul ins(%a, %o : tensor<2x2xi32>, tensor<2x2xi32>) outs(%o : tensor<2x2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// -----

// torch-mlir crashes on it.
// CHECK: the back end torch-to-linalg does not run 'torch.aten.mul.Scalar' on si8
func.func @f(%x: !torch.vtensor<[4],si8>) -> !torch.vtensor<[4],si8> {
  %char = torch.constant.int 1
  %int = torch.constant.int 3
  %a = torch.prims.convert_element_type %x, %int : !torch.vtensor<[4],si8>, !torch.int -> !torch.vtensor<[4],si32>
  %p = torch.aten.mul.Scalar %a, %int : !torch.vtensor<[4],si32>, !torch.int -> !torch.vtensor<[4],si32>
  %n = torch.prims.convert_element_type %p, %char : !torch.vtensor<[4],si32>, !torch.int -> !torch.vtensor<[4],si8>
  return %n : !torch.vtensor<[4],si8>
}

// -----

// CHECK: kept stablehlo.convert tensor<200xi8> to tensor<200xi32>: i8 does not hold every value of 'stablehlo.iota'
// CHECK: kept stablehlo.bitcast_convert {{.*}} computed in i16 by 'stablehlo.iota'
func.func @f() -> (tensor<200xi32>, tensor<4xf16>) {
  %i = stablehlo.iota dim = 0 : tensor<200xi8>
  %w = stablehlo.convert %i : (tensor<200xi8>) -> tensor<200xi32>
  %j = stablehlo.iota dim = 0 : tensor<4xi16>
  %b = stablehlo.bitcast_convert %j : (tensor<4xi16>) -> tensor<4xf16>
  return %w, %b : tensor<200xi32>, tensor<4xf16>
}
