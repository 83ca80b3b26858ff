// RUN: castopt --pass=remove-redundant-casts --split-input-file %s | FileCheck %s

// CHECK-LABEL: @mhlo_views_and_maximum
// CHECK-NOT: f32
// CHECK: return
func.func @mhlo_views_and_maximum(%x: tensor<12xf16>) -> tensor<4xf16> {
  %lowest = mhlo.constant dense<0xFF800000> : tensor<f32>
  %a = mhlo.convert %x : (tensor<12xf16>) -> tensor<12xf32>
  %grid = mhlo.reshape %a : (tensor<12xf32>) -> tensor<3x4xf32>
  %own = mhlo.copy %grid : tensor<3x4xf32>
  %transposed = "mhlo.transpose"(%own) <{permutation = dense<[1, 0]> : tensor<2xi64>}> : (tensor<3x4xf32>) -> tensor<4x3xf32>
  %peak = mhlo.reduce(%transposed init: %lowest) applies mhlo.maximum across dimensions = [1] : (tensor<4x3xf32>, tensor<f32>) -> tensor<4xf32>
  %b = mhlo.convert %peak : (tensor<4xf32>) -> tensor<4xf16>
  return %b : tensor<4xf16>
}

// -----

// CHECK-LABEL: @mhlo_control_flow
// CHECK-NOT: f16
// CHECK: return %chosen
func.func @mhlo_control_flow(%x: tensor<4xf32>, %go: tensor<i1>) -> tensor<4xf32> {
  %a = mhlo.convert %x : (tensor<4xf32>) -> tensor<4xf16>
  %last = mhlo.while(%carried = %a) : tensor<4xf16>
   cond {
    mhlo.return %go : tensor<i1>
  } do {
    %next = "mhlo.reverse"(%carried) <{dimensions = dense<0> : tensor<1xi64>}> : (tensor<4xf16>) -> tensor<4xf16>
    mhlo.return %next : tensor<4xf16>
  }
  %chosen = "mhlo.if"(%go) ({
    mhlo.return %last : tensor<4xf16>
  }, {
    mhlo.return %a : tensor<4xf16>
  }) : (tensor<i1>) -> tensor<4xf16>
  %b = mhlo.convert %chosen : (tensor<4xf16>) -> tensor<4xf32>
  return %b : tensor<4xf32>
}

// -----

// CHECK-LABEL: @bitcasts
// CHECK-NEXT: %b = stablehlo.bitcast_convert %x : (tensor<4xf32>) -> tensor<4xi32>
// CHECK-NEXT: %bytes = stablehlo.bitcast_convert %b
// CHECK-NEXT: %halves = stablehlo.bitcast_convert %bytes
func.func @bitcasts(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = stablehlo.bitcast_convert %x : (tensor<4xf32>) -> tensor<4xui32>
  %b = stablehlo.bitcast_convert %a : (tensor<4xui32>) -> tensor<4xi32>
  %bytes = stablehlo.bitcast_convert %b : (tensor<4xi32>) -> tensor<4x4xui8>
  %halves = stablehlo.bitcast_convert %bytes : (tensor<4x4xui8>) -> tensor<4xf32>
  return %halves : tensor<4xf32>
}

// -----

// A constraint may send less than it did.
// CHECK-LABEL: @shardings
// CHECK-NEXT: sdy.sharding_constraint %x <@mesh, [{"x"}, {?}]> : tensor<8x8xbf16>
// CHECK-NEXT: %moved = sdy.reshard %split <@mesh, [{}, {"x"}]> : tensor<8x8xbf16>
// CHECK-NEXT: return %moved
sdy.mesh @mesh = <["x"=2]>
func.func @shardings(%x: tensor<8x8xbf16>) -> tensor<8x8xbf16> {
  %a = stablehlo.convert %x : (tensor<8x8xbf16>) -> tensor<8x8xf32>
  %split = sdy.sharding_constraint %a <@mesh, [{"x"}, {?}]> : tensor<8x8xf32>
  %moved = sdy.reshard %split <@mesh, [{}, {"x"}]> : tensor<8x8xf32>
  %b = stablehlo.convert %moved : (tensor<8x8xf32>) -> tensor<8x8xbf16>
  return %b : tensor<8x8xbf16>
}

// -----

// Of an op of chlo only the types are known, so it may be a subtraction that relies on the rounding.
// CHECK-LABEL: @chlo
// CHECK: %b = stablehlo.convert %a
func.func @chlo(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xbf16>
  %b = stablehlo.convert %a : (tensor<4xbf16>) -> tensor<4xf32>
  %lost = chlo.broadcast_subtract %x, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %lost : tensor<4xf32>
}

// -----

// CHECK-LABEL: @padded_at_run_time
// CHECK-NOT: f32
// CHECK: return %padded
func.func @padded_at_run_time(%x: tensor<4xf16>, %by: tensor<1xi32>) -> tensor<?xf16> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %a = stablehlo.convert %x : (tensor<4xf16>) -> tensor<4xf32>
  %padded = stablehlo.dynamic_pad %a, %zero, %by, %by, %by : (tensor<4xf32>, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  %b = stablehlo.convert %padded : (tensor<?xf32>) -> tensor<?xf16>
  return %b : tensor<?xf16>
}
