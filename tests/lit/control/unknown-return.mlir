// RUN: castopt --pass='remove-redundant-casts{calls=true}' --explain %s 2>%t | FileCheck %s
// RUN: FileCheck --check-prefix=WHY %s < %t

// CHECK: func.func private @g({{.*}}) -> f16
// WHY: 'loom.return' is not understood
func.func private @g(%x: f32, %y: f16, %c: i1) -> f16 {
  cf.cond_br %c, ^known, ^unknown
^known:
  %short = arith.truncf %x : f32 to f16
  return %short : f16
^unknown:
  "loom.return"(%y) : (f16) -> ()
}
func.func @f(%x: f32, %y: f16, %c: i1) -> f32 {
  %r = call @g(%x, %y, %c) : (f32, f16, i1) -> f16
  %wide = arith.extf %r : f16 to f32
  return %wide : f32
}
