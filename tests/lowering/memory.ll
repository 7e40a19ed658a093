; Loads, stores, fences and casts, with their address spaces, orderings and vector forms.
@tile = internal addrspace(3) global [64 x float] undef, align 16

define void @four_words(ptr addrspace(1) %from, ptr addrspace(3) %to) {
  %v = load <4 x i32>, ptr addrspace(1) %from, align 16
  store <4 x i32> %v, ptr addrspace(3) %to, align 16
  ret void
}

define void @packed_halves(ptr %p, ptr %q) {
  %v = load <8 x half>, ptr %p, align 16
  %w = fmul <8 x half> %v, %v
  store <8 x half> %w, ptr %q, align 16
  ret void
}

define i32 @misaligned(ptr %p) {
  %v = load i32, ptr %p, align 2
  ret i32 %v
}

define i32 @signed_byte(ptr addrspace(1) %p) {
  %q = getelementptr i8, ptr addrspace(1) %p, i64 -3
  %v = load i8, ptr addrspace(1) %q, !invariant.load !{}
  %r = sext i8 %v to i32
  ret i32 %r
}

define void @predicate(ptr %p, i32 %x) {
  %c = icmp eq i32 %x, 0
  store i1 %c, ptr %p
  ret void
}

define i32 @ordered(ptr addrspace(1) %p) {
  %v = load atomic i32, ptr addrspace(1) %p syncscope("device") seq_cst, align 4
  store atomic i32 1, ptr addrspace(1) %p release, align 4
  fence syncscope("block") acq_rel
  ret i32 %v
}

define ptr @generic_address() {
  ret ptr addrspacecast (ptr addrspace(3) getelementptr (float, ptr addrspace(3) @tile, i32 5) to ptr)
}

define i32 @indexed_stack(i32 %i) {
  %a = alloca [4 x i32], align 4
  %p = getelementptr [4 x i32], ptr %a, i32 0, i32 %i
  %v = load volatile i32, ptr %p
  ret i32 %v
}
