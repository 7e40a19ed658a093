; A case for each combine of floats.

define float @simplify_sum(float %x, float %y) {
  %n = fneg float %y
  %r = fadd float %x, %n
  ret float %r
}

define float @simplify_difference(float %x, float %y) {
  %n = fneg float %y
  %r = fsub float %x, %n
  ret float %r
}

define float @simplify_product(float %x) {
  %r = fmul float %x, 2.0
  ret float %r
}

define float @simplify_fma(float %x, float %y) {
  %r = call float @llvm.fma.f32(float %x, float 1.0, float %y)
  ret float %r
}

define float @reassociate_constants(float %x) {
  %a = fmul reassoc float %x, 3.0
  %r = fmul reassoc float %a, 5.0
  ret float %r
}

define float @multiply_by_reciprocal(float %x) {
  %r = fdiv float %x, 4.0
  ret float %r
}

define float @share_a_reciprocal(float %x, float %y, float %d) {
  %a = fdiv arcp float %x, %d
  %b = fdiv arcp float %y, %d
  %r = fmul float %a, %b
  ret float %r
}

define float @fuse_multiply_add(float %x, float %y, float %z) {
  %p = fmul contract float %x, %y
  %r = fadd contract float %p, %z
  ret float %r
}

define float @select_as_min_max(float %x, float %y) {
  %c = fcmp nnan nsz ogt float %x, %y
  %r = select nnan nsz i1 %c, float %x, float %y
  ret float %r
}

define float @convert_of_extension(float %x) {
  %d = fpext float %x to double
  %r = fptrunc double %d to float
  ret float %r
}

define float @compare_with_itself(float %x, float %y) {
  %c = fcmp oeq float %x, %x
  %r = select i1 %c, float %x, float %y
  ret float %r
}

define i32 @merge_nan_tests(float %x, float %y) {
  %a = fcmp uno float %x, %x
  %b = fcmp uno float %y, %y
  %c = or i1 %a, %b
  %r = zext i1 %c to i32
  ret i32 %r
}

define float @estimate_root(float %x) "unsafe-fp-math"="true" {
  %r = call afn ninf float @llvm.sqrt.f32(float %x)
  ret float %r
}

define float @estimate_reciprocal_root(float %x, float %y) "unsafe-fp-math"="true" {
  %s = call float @llvm.sqrt.f32(float %y)
  %r = fdiv arcp float %x, %s
  ret float %r
}

define float @cancel_negations(float %x, float %y) {
  %a = fneg float %x
  %b = fneg float %y
  %r = fdiv float %a, %b
  ret float %r
}

define float @absorb_negation(float %x) {
  %p = fmul float %x, 3.0
  %r = fneg float %p
  ret float %r
}

define float @compare_before_negation(float %x, float %y) {
  %n = fneg float %x
  %c = fcmp olt float %n, 3.0
  %r = select i1 %c, float %x, float %y
  ret float %r
}

define float @convert_comparison(i32 %x) {
  %c = icmp slt i32 %x, 4
  %z = zext i1 %c to i32
  %r = sitofp i32 %z to float
  ret float %r
}

define i32 @integer_round_trip(i16 %x) {
  %f = sitofp i16 %x to float
  %r = fptosi float %f to i32
  ret i32 %r
}

define float @mark_late_sign_change(float %x, float %y) {
  %r = frem fast float %x, %y
  ret float %r
}

define float @drop_neutral_bound(float %x) {
  %r = call float @llvm.minimum.f32(float %x, float 0x7FF0000000000000)
  ret float %r
}

define float @truncate_whole_number(float %x) {
  %f = call float @llvm.floor.f32(float %x)
  %r = call float @llvm.trunc.f32(float %f)
  ret float %r
}

define float @change_sign_in_float(float %x, float %y) {
  %p = fmul float %x, %y
  %i = bitcast float %p to i32
  %n = xor i32 %i, -2147483648
  %f = bitcast i32 %n to float
  %r = fmul float %f, %x
  ret float %r
}

define float @distribute_over_one(float %x, float %y) {
  %rest = fsub fast float 1.0, %x
  %r = fmul fast float %y, %rest
  ret float %r
}

define float @truncate_as_a_float(float %x) "no-signed-zeros-fp-math"="true" {
  %i = fptosi float %x to i32
  %r = sitofp i32 %i to float
  ret float %r
}
