// RUN: castopt --pass='canonicalize{calls=true}' --explain %s -o /dev/null 2>&1 | FileCheck %s
// LLVM rejects a musttail call between functions whose signatures differ.

// CHECK: kept llvm.trunc {{.*}}a musttail call needs its caller and callee to have one signature
llvm.func internal @callee(%a: i32) -> i8 {
  %low = llvm.trunc %a : i32 to i8
  llvm.return %low : i8
}
llvm.func @f(%a: i32) -> i8 {
  %byte = llvm.mlir.undef : i8
  %wide = llvm.sext %byte : i8 to i32
  %r = llvm.call musttail @callee(%wide) : (i32) -> i8
  llvm.return %r : i8
}

// CHECK: kept llvm.trunc {{.*}}a musttail call needs its caller and callee to have one signature
llvm.func @outside(i32) -> i8
llvm.func internal @caller(%a: i32) -> i8 {
  %low = llvm.trunc %a : i32 to i8
  "test.use"(%low) : (i8) -> ()
  %zero = llvm.mlir.constant(0 : i32) : i32
  %r = "llvm.call"(%zero) <{TailCallKind = #llvm.tailcallkind<musttail>, callee = @outside, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 1, 0>}> : (i32) -> i8
  llvm.return %r : i8
}
llvm.func @g(%byte: i8) -> i8 {
  %wide = llvm.sext %byte : i8 to i32
  %r = llvm.call @caller(%wide) : (i32) -> i8
  llvm.return %r : i8
}
