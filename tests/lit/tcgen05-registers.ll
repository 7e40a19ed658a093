; tcgen05.ld and tcgen05.st name a register for each lane of their vector.
;
; RUN: llc < %s -mcpu=sm_100a | FileCheck %s
; RUN: not llc < %s -mcpu=sm_120a 2>&1 | FileCheck %s --check-prefix=NONE

; NONE: error: cannot select llvm.nvvm.tcgen05.st.32x32b.x4 for sm_120a

; CHECK-LABEL: round_trip(
; CHECK: tcgen05.ld.sync.aligned.16x128b.x2.b32 {[[WORDS:%r[0-9]+, %r[0-9]+, %r[0-9]+, %r[0-9]+]]}, [[AT:.%r[0-9]+.]];
; CHECK: tcgen05.st.sync.aligned.32x32b.x4.unpack::16b.b32 [[AT]], {[[WORDS]]};
define void @round_trip(ptr addrspace(6) %at) {
  %words = call <4 x i32> @llvm.nvvm.tcgen05.ld.16x128b.x2(ptr addrspace(6) %at, i1 false)
  call void @llvm.nvvm.tcgen05.st.32x32b.x4(ptr addrspace(6) %at, <4 x i32> %words, i1 true)
  ret void
}

; CHECK-LABEL: halves(
; CHECK: tcgen05.ld.sync.aligned.16x32bx2.x1.pack::16b.b32 {[[WORD:%r[0-9]+]]}, [[AT:.%r[0-9]+.]], 2;
; CHECK: tcgen05.st.sync.aligned.16x32bx2.x1.b32 [[AT]], 4, {[[WORD]]};
define void @halves(ptr addrspace(6) %at) {
  %word = call i32 @llvm.nvvm.tcgen05.ld.16x32bx2.x1(ptr addrspace(6) %at, i64 2, i1 true)
  call void @llvm.nvvm.tcgen05.st.16x32bx2.x1(ptr addrspace(6) %at, i64 4, i32 %word, i1 false)
  ret void
}
