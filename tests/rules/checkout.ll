; Cases whose instructions only a checkout has, or where the built-in target differs from llc on purpose.
@image = internal addrspace(1) global i64 0

define i32 @replace_image_handles() {
  %h = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @image)
  %r = call i32 @llvm.nvvm.txq.width(i64 %h)
  ret i32 %r
}

define float @change_sign_in_integer(i32 %x, i32 %y) {
  %s = add i32 %x, %y
  %f = bitcast i32 %s to float
  %r = fneg float %f
  ret float %r
}

define float @copy_constant_sign(float %x) {
  %r = call float @llvm.copysign.f32(float %x, float 2.0)
  ret float %r
}

define float @copy_sign_unconverted(float %x, double %y) {
  %s = fptrunc double %y to float
  %r = call float @llvm.copysign.f32(float %x, float %s)
  ret float %r
}

define i32 @expand_atomics(ptr addrspace(1) %p, i32 %x) {
  %r = atomicrmw nand ptr addrspace(1) %p, i32 %x monotonic
  ret i32 %r
}

define float @remainder_by_power(float %x) {
  %r = frem float %x, 4.0
  ret float %r
}

!nvvm.annotations = !{!0}
!0 = !{ptr addrspace(1) @image, !"texture", i32 1}

define void @round_in_store(<2 x float> %x, ptr %p) {
  %r = fptrunc <2 x float> %x to <2 x half>
  store <2 x half> %r, ptr %p
  ret void
}
