// RUN: castopt --pass=canonicalize %s | FileCheck %s
// The module's data layout says how wide index is, so the trip is lossless in the first module and not in the second.
// Witness for the second: 2^32 becomes 0.

// CHECK-LABEL: @on_a_wide_target{{[(]}}
// CHECK-SAME: %[[X:[a-z_0-9]+]]:
// CHECK-NOT: arith.
// CHECK: return %[[X]] :
module @host attributes {dlti.dl_spec = #dlti.dl_spec<index = 64 : i32>} {
  func.func @on_a_wide_target(%length: i64) -> i64 {
    %size = arith.index_cast %length : i64 to index
    %again = arith.index_cast %size : index to i64
    return %again : i64
  }
}

// CHECK-LABEL: @on_a_narrow_target{{[(]}}
// CHECK: %[[R:[a-z_0-9]+]] = arith.{{index_cast .* index|extsi .* i32}} to i64
// CHECK: return %[[R]] :
module @device attributes {dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>} {
  func.func @on_a_narrow_target(%length: i64) -> i64 {
    %size = arith.index_cast %length : i64 to index
    %again = arith.index_cast %size : index to i64
    return %again : i64
  }
}
