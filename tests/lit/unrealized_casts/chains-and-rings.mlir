// RUN: castopt --pass='reconcile-unrealized-casts' --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// CHECK-LABEL: @long_way_round
// CHECK-SAME: %[[X:[a-z]+]]:
// CHECK-NEXT: return %[[X]]
// WHY: by cancel-unrealized-casts
func.func @long_way_round(%x: i32) -> i32 {
  %a:2 = builtin.unrealized_conversion_cast %x : i32 to i16, i16
  %b = "builtin.unrealized_conversion_cast"(%a#0, %a#1) : (i16, i16) -> f32
  %c = builtin.unrealized_conversion_cast %b : f32 to i32
  return %c : i32
}

// -----

// CHECK-LABEL: "builtin.module"
// CHECK-NEXT: ^bb0:
// CHECK-NEXT: })
// WHY: by erase-unused-unrealized-casts
"builtin.module"() ({
  %a = builtin.unrealized_conversion_cast %b : f32 to i32
  %b = builtin.unrealized_conversion_cast %a : i32 to f32
}) : () -> ()

// -----

// CHECK-LABEL: @used_ring
// CHECK-COUNT-2: unrealized_conversion_cast
module @used_ring {
  %a = builtin.unrealized_conversion_cast %b : f32 to i32
  %b = builtin.unrealized_conversion_cast %a : i32 to f32
  "test.use"(%b) : (f32) -> ()
}

// -----

// WHY: no cast before it starts from the types that it ends in
// WHY: it does not take all the results of the cast before it, in order
func.func @swapped(%x: i32) -> i32 {
  %a:2 = builtin.unrealized_conversion_cast %x : i32 to i16, i16
  %b = builtin.unrealized_conversion_cast %a#1, %a#0 : i16, i16 to i32
  return %b : i32
}

// -----

// WHY: f32 to i32: castopt.keep protects it
func.func @kept(%x: i32) -> i32 {
  %a = builtin.unrealized_conversion_cast %x : i32 to f32 {castopt.keep}
  %b = builtin.unrealized_conversion_cast %a : f32 to i32
  return %b : i32
}
