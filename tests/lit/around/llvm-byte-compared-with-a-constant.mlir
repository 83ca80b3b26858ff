// RUN: castopt --pass=canonicalize %s | FileCheck %s
// RUN: castopt --pass=canonicalize %s | FileCheck %s --check-prefix=GONE
// 200 fits a byte only as an unsigned number, so the narrow comparison must be unsigned.
// Witness: 5 > 200 is false; a signed comparison with the byte -56 says true.

// GONE-NOT: llvm.zext
// GONE-NOT: i32
// CHECK-LABEL: @llvm_byte_compared_with_a_constant{{[(]}}
// CHECK: llvm.mlir.constant({{(-56|200|-55|201)}} : i8)
// CHECK: %[[R:[a-z_0-9]+]] = llvm.icmp "u{{[gl][te]}}" {{.*}} : i8
// CHECK: llvm.return %[[R]] :
llvm.func @llvm_byte_compared_with_a_constant(%pixel: i8) -> i1 {
  %limit = llvm.mlir.constant(200 : i32) : i32
  %word = llvm.zext %pixel : i8 to i32
  %bright = llvm.icmp "sgt" %word, %limit : i32
  llvm.return %bright : i1
}
