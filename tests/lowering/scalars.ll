; Operations that PTX lacks at some width, and combines that change which instruction is chosen.
define i32 @divide_by_seven(i32 %x) {
  %r = sdiv i32 %x, 7
  ret i32 %r
}

define i64 @remainder_by_ten(i64 %x) {
  %r = urem i64 %x, 10
  ret i64 %r
}

define i64 @widening_product(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

define i32 @bit_field(i32 %x) {
  %s = lshr i32 %x, 5
  %r = and i32 %s, 63
  ret i32 %r
}

define i64 @rotate_by_words(i64 %x) {
  %r = call i64 @llvm.fshl.i64(i64 %x, i64 %x, i64 41)
  ret i64 %r
}

define i32 @trailing_zeros(i32 %x) {
  %r = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  ret i32 %r
}

define i8 @byte_maximum(i8 %a, i8 %b) {
  %c = icmp sgt i8 %a, %b
  %r = select i1 %c, i8 %a, i8 %b
  ret i8 %r
}

define float @contracted(float %a, float %b, float %c) {
  %p = fmul contract float %a, %b
  %r = fsub contract float %c, %p
  ret float %r
}

define half @half_quotient(half %a, half %b) {
  %r = fdiv half %a, %b
  ret half %r
}

define bfloat @bfloat_sum(bfloat %a, bfloat %b) {
  %r = fadd bfloat %a, %b
  ret bfloat %r
}

define double @rounded(double %x) {
  %r = call double @llvm.round.f64(double %x)
  ret double %r
}

define float @remainder(float %a, float %b) {
  %r = frem fast float %a, %b
  ret float %r
}

define double @minimum(double %a, double %b) {
  %r = call double @llvm.minimum.f64(double %a, double %b)
  ret double %r
}

define void @folded_calls(ptr %p) {
  %a = call i32 @llvm.nvvm.f2i.rn(float 2.5)
  store volatile i32 %a, ptr %p
  %b = call float @llvm.nvvm.fmin.f(float 0.0, float -0.0)
  store volatile float %b, ptr %p
  %c = call double @llvm.ceil.f64(double -0.5)
  store volatile double %c, ptr %p
  ret void
}
