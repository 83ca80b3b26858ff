// RUN: castopt --pass=canonicalize --split-input-file %s | FileCheck %s

// CHECK-LABEL: @views
// CHECK-NEXT: flow.tensor.reshape %x : tensor<?x64xbf16>{%n} -> tensor<?x?x64xbf16>{%a, %b}
// CHECK-NEXT: flow.tensor.clone %split : tensor<?x?x64xbf16>{%a, %b}
// CHECK-NEXT: "flow.tensor.reshape"{{.*}} -> tensor<128xbf16>
// CHECK-NEXT: flow.tensor.slice {{.*}} : tensor<128xbf16> -> tensor<?xbf16>{%b}
// CHECK-NEXT: util.return %part
util.func public @views(%x: tensor<?x64xbf16>, %n: index, %a: index, %b: index) -> tensor<?xbf16> {
  %wide = arith.extf %x : tensor<?x64xbf16> to tensor<?x64xf32>
  %split = flow.tensor.reshape %wide : tensor<?x64xf32>{%n} -> tensor<?x?x64xf32>{%a, %b}
  %own = flow.tensor.clone %split : tensor<?x?x64xf32>{%a, %b}
  %flat = "flow.tensor.reshape"(%own, %a, %b) <{operandSegmentSizes = array<i32: 1, 2, 0>}> : (tensor<?x?x64xf32>, index, index) -> tensor<128xf32>
  %part = flow.tensor.slice %flat[%a for %b] : tensor<128xf32> -> tensor<?xf32>{%b}
  %short = arith.truncf %part : tensor<?xf32> to tensor<?xbf16>
  util.return %short : tensor<?xbf16>
}

// -----

// CHECK-LABEL: @packed_elements
// CHECK: flow.tensor.slice {{.*}} : tensor<8xi8> -> tensor<?xi8>{%n}
util.func public @packed_elements(%x: tensor<8xi4>, %n: index) -> tensor<?xi4> {
  %wide = arith.extui %x : tensor<8xi4> to tensor<8xi8>
  %part = flow.tensor.slice %wide[%n for %n] : tensor<8xi8> -> tensor<?xi8>{%n}
  %short = arith.trunci %part : tensor<?xi8> to tensor<?xi4>
  util.return %short : tensor<?xi4>
}
