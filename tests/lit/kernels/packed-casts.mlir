// RUN: castopt --pass=remove-redundant-casts %s | FileCheck %s
// RUN: castopt --pass=remove-redundant-casts --explain %s 2>&1 >/dev/null | FileCheck %s --check-prefix=WHY

// NVIDIA's first operand goes into the high half.
// CHECK-LABEL: @round_trip
// CHECK: llvm.mlir.constant(0 : i32)
// CHECK-NEXT: llvm.insertelement %low, {{.*}} : vector<2xf32>
// CHECK-NEXT: llvm.mlir.constant(1 : i32)
// CHECK-NEXT: llvm.insertelement %high, {{.*}} : vector<2xf32>
// CHECK-NOT: f16
// CHECK: return
func.func @round_trip(%high: f32, %low: f32) -> f32 {
  %pair = nvvm.convert.f32x2.to.f16x2 %high, %low {rnd = #nvvm.fp_rnd_mode<rn>} : vector<2xf16>
  %first = vector.extract %pair[0] : f16 from vector<2xf16>
  %second = vector.extract %pair[1] : f16 from vector<2xf16>
  %a = arith.extf %first : f16 to f32
  %b = arith.extf %second : f16 to f32
  %sum = arith.addf %a, %b : f32
  return %sum : f32
}

// CHECK-LABEL: @residual
// CHECK-NEXT: nvvm.convert
// WHY: 'arith.subf' relies on the rounding
func.func @residual(%high: f32, %low: f32) -> f32 {
  %pair = nvvm.convert.f32x2.to.bf16x2 %high, %low {rnd = #nvvm.fp_rnd_mode<rn>} : vector<2xbf16>
  %first = vector.extract %pair[0] : bf16 from vector<2xbf16>
  %w = arith.extf %first : bf16 to f32
  %error = arith.subf %low, %w : f32
  return %error : f32
}

// CHECK-LABEL: @toward_zero
// CHECK-NEXT: rocdl.cvt.pkrtz
// WHY: 'rocdl.cvt.pkrtz' does not round to nearest
func.func @toward_zero(%x: f32) -> vector<2xf32> {
  %pair = rocdl.cvt.pkrtz %x, %x : vector<2xf16>
  %w = arith.extf %pair : vector<2xf16> to vector<2xf32>
  return %w : vector<2xf32>
}

// CHECK-LABEL: @constant
// CHECK: nvvm.convert
// WHY: the narrowing rounds a constant
func.func @constant(%x: f32) -> vector<2xf32> {
  %tenth = arith.constant 0.1 : f32
  %pair = nvvm.convert.f32x2.to.f16x2 %x, %tenth {rnd = #nvvm.fp_rnd_mode<rn>} : vector<2xf16>
  %w = arith.extf %pair : vector<2xf16> to vector<2xf32>
  return %w : vector<2xf32>
}

// Widened values come back unchanged under any rounding, unless the instruction clamps them.
// CHECK-LABEL: @widened
// CHECK: llvm.insertelement %a,
// CHECK: llvm.insertelement %b,
// CHECK-NOT: rocdl
// CHECK: nvvm.convert.f32x2.to.f16x2 {{.*}}relu
// CHECK: nvvm.convert.f32x2.to.f16x2 {{.*}}satfinite
// CHECK: nvvm.convert.f32x2.to.bf16x2
// WHY: it packs or unpacks its elements
func.func @widened(%a: f16, %b: f16) -> (vector<2xf16>, vector<2xf16>, vector<2xf16>, vector<2xbf16>) {
  %x = arith.extf %a : f16 to f32
  %y = arith.extf %b : f16 to f32
  %pair = rocdl.cvt.pkrtz %x, %y : vector<2xf16>
  %relu = nvvm.convert.f32x2.to.f16x2 %x, %y {relu = true, rnd = #nvvm.fp_rnd_mode<rn>} : vector<2xf16>
  %finite = nvvm.convert.f32x2.to.f16x2 %x, %y {rnd = #nvvm.fp_rnd_mode<rn>, sat = #nvvm.sat_mode<satfinite>} : vector<2xf16>
  %other = nvvm.convert.f32x2.to.bf16x2 %x, %y {rnd = #nvvm.fp_rnd_mode<rn>} : vector<2xbf16>
  return %pair, %relu, %finite, %other : vector<2xf16>, vector<2xf16>, vector<2xf16>, vector<2xbf16>
}

// Only a repeat goes.
// CHECK-LABEL: @scaled
// CHECK-NEXT: %code = arith.scaling_truncf
// CHECK-NEXT: %w = arith.scaling_extf
// CHECK-NEXT: %first = rocdl.cvt.f32.fp8 %word[0]
// CHECK-NEXT: %second = rocdl.cvt.f32.fp8 %word[1]
// CHECK-NEXT: return %w, %w, %first, %second
// WHY: kept arith.scaling_truncf f32 to f4E2M1FN: it scales the elements
// WHY: kept rocdl.cvt.f32.fp8 i32 to f32
func.func @scaled(%x: f32, %scale: f8E8M0FNU, %word: i32) -> (f32, f32, f32, f32) {
  %code = arith.scaling_truncf %x, %scale : f32, f8E8M0FNU to f4E2M1FN
  %w = arith.scaling_extf %code, %scale : f4E2M1FN, f8E8M0FNU to f32
  %again = arith.scaling_extf %code, %scale : f4E2M1FN, f8E8M0FNU to f32
  %first = rocdl.cvt.f32.fp8 %word[0] : f32
  %second = rocdl.cvt.f32.fp8 %word[1] : f32
  return %w, %again, %first, %second : f32, f32, f32, f32
}
