// RUN: castopt --pass='canonicalize{narrow-ops=true}' --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// The flag could not be dropped, and 16 * 16 would be poison in i8.
// CHECK-LABEL: @flag_in_an_alias
// CHECK: arith.muli {{.*}} : i32
#nsw = #arith.overflow<nsw>
func.func @flag_in_an_alias(%x: i8) -> i8 {
  %a = arith.extsi %x : i8 to i32
  %p = arith.muli %a, %a overflow #nsw : i32
  %n = arith.trunci %p : i32 to i8
  return %n : i8
}

// -----

// CHECK-LABEL: @rounded_upward
// CHECK: arith.mulf {{.*}} : f32
// WHY-NOT: this is how a target
func.func @rounded_upward(%x: f16) -> f16 {
  %a = arith.extf %x : f16 to f32
  %p = arith.mulf %a, %a upward : f32
  %n = arith.truncf %p : f32 to f16
  return %n : f16
}

// -----

// Read as unsigned, -1 is not below 1000.
// CHECK-LABEL: @stated_sign_against_the_type
// CHECK: stablehlo.compare {{.*}} (tensor<4xi32>,
func.func @stated_sign_against_the_type(%x: tensor<4xi8>) -> tensor<4xi1> {
  %a = stablehlo.convert %x : (tensor<4xi8>) -> tensor<4xi32>
  %k = stablehlo.constant dense<1000> : tensor<4xi32>
  %r = stablehlo.compare LT, %a, %k, UNSIGNED : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// -----

// CHECK-LABEL: @sign_in_a_string
// CHECK: "mhlo.compare"{{.*}} (tensor<4xi32>,
func.func @sign_in_a_string(%x: tensor<4xui8>, %y: tensor<4xui8>) -> tensor<4xi1> {
  %a = mhlo.convert %x : (tensor<4xui8>) -> tensor<4xi32>
  %b = mhlo.convert %y : (tensor<4xui8>) -> tensor<4xi32>
  %r = "mhlo.compare"(%a, %b) {compare_type = "SIGNED", comparison_direction = "LT"} : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// -----

// CHECK-LABEL: @total_order_in_an_alias
// CHECK: "stablehlo.compare"{{.*}} (tensor<4xf32>,
#total = #stablehlo<comparison_type TOTALORDER>
func.func @total_order_in_an_alias(%x: tensor<4xf16>, %y: tensor<4xf16>) -> tensor<4xi1> {
  %a = stablehlo.convert %x : (tensor<4xf16>) -> tensor<4xf32>
  %b = stablehlo.convert %y : (tensor<4xf16>) -> tensor<4xf32>
  %r = "stablehlo.compare"(%a, %b) <{compare_type = #total, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// -----

// The inner module's entry wins, however it is spelt.
// CHECK-LABEL: @width_in_hex
// CHECK: arith.index_cast
// CHECK-LABEL: @width_in_an_alias
// CHECK: arith.index_cast
#bits = 64 : i32
#entry = #dlti.dl_entry<index, #bits>
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  module attributes {dlti.dl_spec = #dlti.dl_spec<index = 0x40>} {
    func.func @width_in_hex(%x: index) -> index {
      %n = arith.index_cast %x : index to i32
      %w = arith.index_cast %n : i32 to index
      return %w : index
    }
  }
  module attributes {dlti.dl_spec = #dlti.dl_spec<#entry>} {
    func.func @width_in_an_alias(%x: index) -> index {
      %n = arith.index_cast %x : index to i32
      %w = arith.index_cast %n : i32 to index
      return %w : index
    }
  }
}
