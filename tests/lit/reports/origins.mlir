// RUN: castopt --explain --summary --report=%t.json --report=%t.sarif --report=%t.dot %s -o /dev/null 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// RUN: FileCheck %s --check-prefix=SARIF < %t.sarif
// RUN: FileCheck %s --check-prefix=DOT < %t.dot

// CHECK: remark: kept arith.extf f16 to f32: {{.*}} [from layer.py:12:0]
// CHECK: remark: kept arith.extf f16 to f64: {{.*}} [from before.mlir:3:5]
// CHECK: remark: kept arith.bitcast f16 to i16: {{.*}} [from encoder/bits]
// CHECK: remark: kept arith.fptosi f16 to i32: {{.*}} [from my model.py:8:2]
// CHECK: remark: kept arith.fptoui
// CHECK-NOT: [from
// CHECK: casts in
// CHECK: as at {{.*}} [from layer.py:12:0]

// JSON: "origin": "layer.py:12:0"
// JSON: "origin": "before.mlir:3:5"
// JSON: "origin": "encoder/bits"
// JSON: "origin": "my model.py:8:2"
// JSON: "origin": null

// SARIF: "uri": "layer.py"
// SARIF: "startLine": 12,
// SARIF-NEXT: "startColumn": 1

// DOT: kept\nfrom layer.py:12:0"
#inner = loc("layer.py":12:0)
func.func @f(%x: f16) -> (f32, f64, i16, i32, i8) {
  %a = arith.extf %x : f16 to f32 loc(callsite(#inner at "main.py":40:4))
  %b = arith.extf %x : f16 to f64 loc("before.mlir":3:5)
  %c = arith.bitcast %x : f16 to i16 loc(fused<"note">["encoder/bits"])
  %d = arith.fptosi %x : f16 to i32 loc(fused["before.mlir":4:5, "my\20model.py":8:2 to :9])
  %e = arith.fptoui %x : f16 to i8 loc(unknown)
  return %a, %b, %c, %d, %e : f32, f64, i16, i32, i8
}
