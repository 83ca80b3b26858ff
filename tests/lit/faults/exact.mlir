// RUN: castopt --pass='canonicalize' --split-input-file %s | FileCheck %s

// The name of a global is no keyword: this one is mutable.

// CHECK: type = memref<2xf32>
// CHECK: arith.truncf
"builtin.module"() ({
  "memref.global"() <{initial_value = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>, sym_name = "constant", sym_visibility = "private", type = memref<2xf32>}> : () -> ()
  "func.func"() <{function_type = (index, f32) -> f16, sym_name = "f"}> ({
  ^bb0(%arg0: index, %arg1: f32):
    %0 = "memref.get_global"() <{name = @constant}> : () -> memref<2xf32>
    "memref.store"(%arg1, %0, %arg0) : (f32, memref<2xf32>, index) -> ()
    %1 = "memref.load"(%0, %arg0) : (memref<2xf32>, index) -> f32
    %2 = "arith.truncf"(%1) : (f32) -> f16
    "func.return"(%2) : (f16) -> ()
  }) : () -> ()
}) : () -> ()
