; Parameters, results and calls, in every shape that the calling convention tells apart.
%mixed = type { i8, i32, double }

declare i32 @scalar(i8 signext, i16 zeroext, float)
declare %mixed @aggregate(%mixed)
declare void @copied(ptr byval(%mixed) align 8)
declare <4 x i32> @vector(<4 x i32>, <2 x half>)

define i32 @narrow_arguments(i8 %a, i16 %b) {
  %r = call i32 @scalar(i8 signext %a, i16 zeroext %b, float 1.5)
  ret i32 %r
}

define %mixed @struct_both_ways(%mixed %m) {
  %r = call %mixed @aggregate(%mixed %m)
  ret %mixed %r
}

define void @pass_a_copy(ptr %p) {
  call void @copied(ptr byval(%mixed) align 8 %p)
  ret void
}

define <4 x i32> @vectors(<4 x i32> %v, <2 x half> %h) {
  %r = call <4 x i32> @vector(<4 x i32> %v, <2 x half> %h)
  ret <4 x i32> %r
}

define i64 @through_a_pointer(ptr %f, i64 %x) {
  %r = call i64 %f(i64 %x, i32 7)
  ret i64 %r
}

define signext i8 @narrow_result(i8 signext %a) {
  %r = add i8 %a, 3
  ret i8 %r
}

define i128 @wide_result(i128 %a, i128 %b) {
  %r = sub i128 %a, %b
  ret i128 %r
}

define ptx_kernel void @by_value(ptr byval(%mixed) align 8 %m, ptr addrspace(1) %out) {
  %p = getelementptr %mixed, ptr %m, i32 0, i32 2
  %d = load double, ptr %p
  store double %d, ptr addrspace(1) %out
  ret void
}

define i32 @assembly(i32 %a, i64 %b) {
  %r = call i32 asm sideeffect "{ .reg .b32 t; cvt.u32.u64 t, $2; mad.lo.s32 $0, $1, t, $3; }", "=r,r,l,n"(i32 %a, i64 %b, i32 9)
  ret i32 %r
}
