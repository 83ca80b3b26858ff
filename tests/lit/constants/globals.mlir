// RUN: castopt --pass=canonicalize --split-input-file --explain %s 2>%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY --input-file=%t

// Nothing stores to it, so it need not be declared immutable. All its loads change together.
// CHECK: util.global private mutable @gain = dense<[1.101560e+00, 2.203120e+00]> : tensor<2xbf16>
// CHECK-COUNT-2: util.global.load @gain : tensor<2xbf16>
// CHECK-NOT: arith.truncf
util.global private mutable @gain = dense<[1.1, 2.2]> : tensor<2xf32>
util.func public @first() -> tensor<2xbf16> {
  %gain = util.global.load @gain : tensor<2xf32>
  %short = arith.truncf %gain : tensor<2xf32> to tensor<2xbf16>
  util.return %short : tensor<2xbf16>
}
util.func public @second() -> tensor<1x2xbf16> {
  %gain = util.global.load @gain : tensor<2xf32>
  %row = tensor.expand_shape %gain [[0, 1]] output_shape [1, 2] : tensor<2xf32> into tensor<1x2xf32>
  %short = arith.truncf %row : tensor<1x2xf32> to tensor<1x2xbf16>
  util.return %short : tensor<1x2xbf16>
}

// -----

// CHECK: ml_program.global private @bias(dense<[5.000000e-01, 2.048000e+03]> : tensor<2xf16>) : tensor<2xf16>
// CHECK: %bias = ml_program.global_load_const @bias : tensor<2xf16>
// CHECK-NEXT: return %bias
ml_program.global private @bias(dense<[0.5, 2049.0]> : tensor<2xf32>) : tensor<2xf32>
func.func @f() -> tensor<2xf16> {
  %bias = ml_program.global_load_const @bias : tensor<2xf32>
  %half = arith.truncf %bias : tensor<2xf32> to tensor<2xf16>
  return %half : tensor<2xf16>
}

// -----

// CHECK: util.global private @weight = dense<[5.000000e-01, 1.500000e+00]> : tensor<2xf16>
// CHECK: torch_c.from_builtin_tensor %stored : tensor<2xf16> -> !torch.vtensor<[2],f16>
// CHECK-NOT: torch.prims.convert_element_type
util.global private @weight = dense<[0.5, 1.5]> : tensor<2xf32>
func.func @f() -> !torch.vtensor<[2],f16> {
  %stored = util.global.load @weight : tensor<2xf32>
  %weight = torch_c.from_builtin_tensor %stored : tensor<2xf32> -> !torch.vtensor<[2],f32>
  %int5 = torch.constant.int 5
  %half = torch.prims.convert_element_type %weight, %int5 : !torch.vtensor<[2],f32>, !torch.int -> !torch.vtensor<[2],f16>
  return %half : !torch.vtensor<[2],f16>
}

// -----

// CHECK: @shared = dense<[1.1, 2.2]> : tensor<2xf32>
// WHY: the global is public, so other modules may read it
util.global public @shared = dense<[1.1, 2.2]> : tensor<2xf32>
util.func @f() -> tensor<2xf16> {
  %shared = util.global.load @shared : tensor<2xf32>
  %half = arith.truncf %shared : tensor<2xf32> to tensor<2xf16>
  util.return %half : tensor<2xf16>
}

// -----

// WHY: 'util.global.store' may change the global, or use it as it is
util.global private mutable @state = dense<[1.1, 2.2]> : tensor<2xf32>
util.func @f(%next: tensor<2xf32>) -> tensor<2xf16> {
  %state = util.global.load @state : tensor<2xf32>
  util.global.store %next, @state : tensor<2xf32>
  %half = arith.truncf %state : tensor<2xf32> to tensor<2xf16>
  util.return %half : tensor<2xf16>
}

// -----

// WHY: the file does not hold the elements of the global
util.global private @external = #stream.parameter.named<"model"::"w"> : tensor<2xf32>
util.func @f() -> tensor<2xf16> {
  %external = util.global.load @external : tensor<2xf32>
  %half = arith.truncf %external : tensor<2xf32> to tensor<2xf16>
  util.return %half : tensor<2xf16>
}

// -----

// WHY: IREE holds a global that is no tensor in its virtual machine
util.global private @scalar = 1.1 : f32
util.func @f() -> f16 {
  %scalar = util.global.load @scalar : f32
  %half = arith.truncf %scalar : f32 to f16
  util.return %half : f16
}

// -----

// CHECK: @also_wide = dense<[1.1, 2.2]> : tensor<2xf32>
// WHY: 'util.return' uses the elements as f32
util.global private @also_wide = dense<[1.1, 2.2]> : tensor<2xf32>
util.func @f() -> (tensor<2xf16>, tensor<2xf32>) {
  %first = util.global.load @also_wide : tensor<2xf32>
  %second = util.global.load @also_wide : tensor<2xf32>
  %half = arith.truncf %first : tensor<2xf32> to tensor<2xf16>
  util.return %half, %second : tensor<2xf16>, tensor<2xf32>
}

// -----

// CHECK: @narrow = dense<[1.5, 2.5]> : tensor<2xf16>
// WHY: would grow
util.global private @narrow = dense<[1.5, 2.5]> : tensor<2xf16>
util.func @f() -> tensor<2xf32> {
  %narrow = util.global.load @narrow : tensor<2xf16>
  %wide = arith.extf %narrow : tensor<2xf16> to tensor<2xf32>
  util.return %wide : tensor<2xf32>
}

// -----

// WHY: castopt.keep protects it (util.global
util.global private @kept {castopt.keep} = dense<[1.1, 2.2]> : tensor<2xf32>
util.func @f() -> tensor<2xf16> {
  %kept = util.global.load @kept : tensor<2xf32>
  %half = arith.truncf %kept : tensor<2xf32> to tensor<2xf16>
  util.return %half : tensor<2xf16>
}
