// RUN: castopt --pass=canonicalize --explain --summary --report=%t.json %s -o /dev/null 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// RUN: not castopt --strict %s 2>&1 | FileCheck %s --check-prefix=STRICT

// CHECK: remark: kept tosa.rescale tensor<4xi8> to tensor<4xi32>: it is not understood, as only its types are known
// CHECK: remark: kept tosa.rescale tensor<4xi32> to tensor<4xi8>
// CHECK: 'tosa.bogus' uses its result as f32 (an op that is not understood)
// CHECK: remark: kept arith.extf f16 to f32: it is not understood, as this spelling of it is not known
// CHECK: ops that were not understood:
// CHECK-NEXT: arith.extf x1, {{.*}}: this spelling of it is not known; possibly 1 cast, which the table does not count
// CHECK-NEXT: loom.weave x1, {{.*}}: no definition fits it{{$}}
// CHECK-NEXT: tosa.bogus x1, {{.*}}: only its types are known{{$}}
// CHECK-NEXT: tosa.rescale x2, {{.*}}: only its types are known; possibly 2 casts, which the table does not count
// CHECK-NEXT: vector.bitcast x1, {{.*}}; possibly 1 cast
// CHECK-NOT: every op was understood

// JSON: "op": "tosa.rescale",
// JSON-NEXT: "count": 2,
// JSON: "reason": "only its types are known",
// JSON-NEXT: "possible_casts": 2
// JSON: "code": "unknown-cast"

// STRICT: error: 'tosa.rescale' is not understood, and may be a cast
// STRICT-NOT: error: 'tosa.bogus'
// STRICT: error: 'arith.extf' is not understood, and is a cast
func.func @f(%q: tensor<4xi8>, %h: tensor<4xf16>, %s: f16, %v: vector<4xf16>) -> (tensor<4xi8>, tensor<4xf32>) {
  %up = tosa.rescale %q {scale32 = true} : (tensor<4xi8>) -> tensor<4xi32>
  %down = tosa.rescale %up {scale32 = true} : (tensor<4xi32>) -> tensor<4xi8>
  %wide = tosa.cast %h : (tensor<4xf16>) -> tensor<4xf32>
  %odd = tosa.bogus %wide : (tensor<4xf32>) -> tensor<4xf32>
  %scaled = "arith.extf"(%s) {scale = 2.0} : (f16) -> f32
  %joined = vector.bitcast %v : vector<4xf16> to vector<2xf32>
  loom.weave %scaled, %joined
  return %down, %odd : tensor<4xi8>, tensor<4xf32>
}
