// RUN: castopt --pass='canonicalize' --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// CHECK-LABEL: @identity
// CHECK-SAME: %[[X:[a-z]+]]:
// CHECK-NEXT: return %[[X]]
// WHY: removed stablehlo.convert {{.*}} by remove-identity-cast (exact)
func.func @identity(%x: tensor<2xf32>) -> tensor<2xf32> {
  %same = stablehlo.convert %x : tensor<2xf32>
  return %same : tensor<2xf32>
}

// -----

// The entry block dominates both branches, and neither branch the other.
// CHECK-LABEL: @across_blocks
// CHECK: arith.sitofp
// CHECK: ^left:
// CHECK-NEXT: arith.uitofp
// CHECK-NEXT: return
// CHECK-NEXT: ^right:
// CHECK-NEXT: arith.uitofp
// WHY: removed arith.sitofp i32 to f32 by merge-repeated-casts
func.func @across_blocks(%x: i32, %c: i1) -> (f32, f32) {
  %first = arith.sitofp %x : i32 to f32
  cf.cond_br %c, ^left, ^right
^left:
  %again = arith.sitofp %x : i32 to f32
  %l = arith.uitofp %x : i32 to f32
  return %again, %l : f32, f32
^right:
  %r = arith.uitofp %x : i32 to f32
  return %first, %r : f32, f32
}

// -----

// A label in an unknown op is an edge, so ^middle does not dominate ^end.
// CHECK-LABEL: @edge_in_an_unknown_op
// CHECK-COUNT-2: arith.sitofp
func.func @edge_in_an_unknown_op(%x: i32) -> f32 {
  dice.roll ^middle or ^end
^middle:
  %a = arith.sitofp %x : i32 to f32
  dice.show %a
  cf.br ^end
^end:
  %b = arith.sitofp %x : i32 to f32
  return %b : f32
}

// -----

// CHECK-LABEL: @not_into_an_unknown_region
// CHECK-COUNT-2: arith.sitofp
func.func @not_into_an_unknown_region(%x: i32) -> f32 {
  %a = arith.sitofp %x : i32 to f32
  vault.sealed {
    %b = arith.sitofp %x : i32 to f32
    vault.give %b
  }
  return %a : f32
}

// -----

// CHECK-LABEL: @generics_that_only_convert
// CHECK: %[[R:[a-z]+]] = linalg.generic
// CHECK-NOT: linalg.generic
// CHECK: return %[[R]], %[[R]]
#id = affine_map<(i) -> (i)>
func.func @generics_that_only_convert(%x: tensor<4xf32>) -> (tensor<4xf16>, tensor<4xf16>) {
  %e = tensor.empty() : tensor<4xf16>
  %a = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%x : tensor<4xf32>) outs(%e : tensor<4xf16>) {
  ^bb0(%in: f32, %out: f16):
    %n = arith.truncf %in : f32 to f16
    linalg.yield %n : f16
  } -> tensor<4xf16>
  %b = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]} ins(%x : tensor<4xf32>) outs(%e : tensor<4xf16>) {
  ^bb0(%in: f32, %out: f16):
    %n = arith.truncf %in : f32 to f16
    linalg.yield %n : f16
  } -> tensor<4xf16>
  return %a, %b : tensor<4xf16>, tensor<4xf16>
}

// -----

// CHECK-LABEL: @repeat_in_an_unknown_header
// CHECK-COUNT-2: arith.sitofp
// WHY: 'vault.sealed' is not understood, and may give %b a meaning of its own
func.func @repeat_in_an_unknown_header(%x: i32) -> f32 {
  %a = arith.sitofp %x : i32 to f32
  %b = arith.sitofp %x : i32 to f32
  vault.sealed(%b) {
    vault.give %b
  }
  return %a : f32
}
