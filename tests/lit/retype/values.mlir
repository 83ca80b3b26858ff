// RUN: castopt --pass='canonicalize' --split-input-file --explain %s -o /dev/null 2>&1 | FileCheck %s

// -----

// CHECK: some of the elements come from another cast
func.func @f(%x: tensor<2xf16>, %y: tensor<2xbf16>, %z: tensor<2xf32>) {
  %a = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %b = arith.extf %y : tensor<2xbf16> to tensor<2xf32>
  %c = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %n = arith.truncf %c : tensor<4xf32> to tensor<4xf16>
  return
}

// -----

// CHECK: some of the elements are computed in f32 by 'math.exp'
func.func @f(%x: tensor<2xf16>, %y: tensor<2xbf16>, %z: tensor<2xf32>) {
  %a = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %b = math.exp %z : tensor<2xf32>
  %c = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %n = arith.truncf %c : tensor<4xf32> to tensor<4xf16>
  return
}

// -----

// CHECK: some of the elements are computed in f32 by 'stablehlo.dot'
func.func @f(%x: tensor<2xf16>, %y: tensor<2xbf16>, %z: tensor<2xf32>) {
  %a = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %b = stablehlo.dot %z, %z : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %c = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %n = arith.truncf %c : tensor<4xf32> to tensor<4xf16>
  return
}

// -----

// CHECK: f16 may not hold a constant exactly
func.func @f(%x: tensor<2xf16>, %y: tensor<2xbf16>, %z: tensor<2xf32>) {
  %a = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %b = arith.constant dense<0.1> : tensor<2xf32>
  %c = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %n = arith.truncf %c : tensor<4xf32> to tensor<4xf16>
  return
}

// -----

// CHECK: some of the elements are f32 weights, which are stored as they are
func.func @f(%x: tensor<2xf16>, %y: tensor<2xbf16>, %z: tensor<2xf32>) {
  %a = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %b = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %c = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %n = arith.truncf %c : tensor<4xf32> to tensor<4xf16>
  return
}

// -----

// CHECK: an earlier cast changes more than the elements
func.func @f(%x: tensor<2xf16>, %y: tensor<2xbf16>, %z: tensor<2xf32>) {
  %a = arith.extf %x : tensor<2xf16> to tensor<2xf32>
  %d = "test.make"() : () -> tensor<?xf16>
  %b = tosa.cast %d : (tensor<?xf16>) -> tensor<2xf32>
  %c = tensor.concat dim(0) %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %n = arith.truncf %c : tensor<4xf32> to tensor<4xf16>
  return
}

// -----

// CHECK: a cast of the elements does more, or less, than convert them
func.func @f() {
  %a = arith.constant dense<[1, 2]> : tensor<2xi16>
  %b = tosa.cast %a : (tensor<2xi16>) -> tensor<?xi8>
  return
}

// -----

// CHECK: 'stablehlo.reshape' may not take index
func.func @f(%x: tensor<2xindex>) {
  %a = arith.index_cast %x : tensor<2xindex> to tensor<2xi64>
  %v = stablehlo.reshape %a : (tensor<2xi64>) -> tensor<1x2xi64>
  %b = arith.index_cast %v : tensor<1x2xi64> to tensor<1x2xindex>
  return
}

// -----

// CHECK: no fewer casts would be left
func.func @f(%x: vector<2xf16>) {
  %a = arith.extf %x : vector<2xf16> to vector<2xf32>
  %v = vector.extract %a[0] : f32 from vector<2xf32>
  %b = arith.extf %v : f32 to f64
  "test.use"(%a) : (vector<2xf32>) -> ()
  return
}

// -----

// CHECK: the elements enter a region that may be isolated
func.func @f(%x: vector<2xf16>) {
  %a = arith.extf %x : vector<2xf16> to vector<2xf32>
  vault.sealed {
    %v = vector.extract %a[0] : f32 from vector<2xf32>
    %b = arith.truncf %v : f32 to f16
  }
  return
}

// -----

// CHECK: some of the elements arrive as f32, in the argument %o
func.func @f(%x: tensor<?xf16>, %o: tensor<?xf32>) {
  %a = arith.extf %x : tensor<?xf16> to tensor<?xf32>
  %t = linalg.transpose ins(%a : tensor<?xf32>) outs(%o : tensor<?xf32>) permutation = [0]
  %b = arith.truncf %t : tensor<?xf32> to tensor<?xf16>
  return
}
