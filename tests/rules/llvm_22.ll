; Cases for the combines that came with LLVM 22.
; Flags: -mcpu=sm_100 -mattr=+ptx88

declare <5 x i8> @callee()

define float @three_way_extreme(float %x, float %y, float %z) {
  %m = call float @llvm.minnum.f32(float %x, float %y)
  %r = call float @llvm.minnum.f32(float %m, float %z)
  ret float %r
}

define i64 @widen_exact_product(i32 %x, i32 %y) {
  %p = mul nsw i32 %x, %y
  %r = sext i32 %p to i64
  ret i64 %r
}

define i32 @clamped_shift(i32 %x, i32 %n) {
  %s = lshr i32 %x, %n
  %c = icmp ugt i32 %n, 31
  %r = select i1 %c, i32 0, i32 %s
  ret i32 %r
}

define i32 @select_the_address(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %c) {
  %x = load i32, ptr addrspace(1) %p
  %y = load i32, ptr addrspace(1) %q
  %r = select i1 %c, i32 %x, i32 %y
  ret i32 %r
}

define float @convert_untruncated(i32 %x, i32 %y) {
  %s = sdiv i32 %x, %y
  %t = trunc nsw i32 %s to i16
  %r = sitofp i16 %t to float
  ret float %r
}

define i1 @compare_untruncated(i32 %x, i32 %y) {
  %s = udiv i32 %x, %y
  %t = trunc nuw i32 %s to i16
  %r = icmp ult i16 %t, 7
  ret i1 %r
}

define <5 x i8> @sink_proxy() {
  %r = call <5 x i8> @callee()
  ret <5 x i8> %r
}

define <4 x i32> @insert_all_on_the_stack(i32 %i, i32 %j) {
  %v = insertelement <4 x i32> poison, i32 10, i32 %i
  %r = insertelement <4 x i32> %v, i32 20, i32 %j
  ret <4 x i32> %r
}

define i32 @permute_constants() {
  %r = call i32 @llvm.nvvm.prmt(i32 305419896, i32 0, i32 291)
  ret i32 %r
}

define float @fuse_products(float %x, float %y, float %z, i1 %c) {
entry:
  %p = fmul contract float %x, %y
  br i1 %c, label %then, label %done
then:
  %q = call float asm sideeffect "mov.b32 $0, 0;", "=f"()
  %s = fsub contract float %q, %p
  ret float %s
done:
  ret float %z
}
