; A 2d tile load: one thread has the copy engine fetch the 8 x 4 tile whose corner is at (x, y), and writes it
; out. Whatever part of the tile lies beyond the tensor's edges is filled with zeros.

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [4 x [8 x i32]] undef, align 128
@barrier = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @tile_load(ptr byval([128 x i8]) align 64 %map, ptr addrspace(1) %out, i32 %x, i32 %y) {
  call void @prepare()
  %to = addrspacecast ptr addrspace(3) @tile to ptr addrspace(7)
  ; After the coordinates come a multicast mask and a cache policy, their two flags, and the CTA group.
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.2d(
      ptr addrspace(7) %to, ptr addrspace(3) @barrier, ptr %map, i32 %x, i32 %y,
      i16 0, i64 0, i1 false, i1 false, i32 0)
  ; The zeros count towards the bytes that the barrier waits for.
  call void @await(i32 128)
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(
      ptr addrspace(1) %out, ptr addrspace(3) @tile, i32 128, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  ret void
}

; Make the mbarrier wait for one arrival, and let the copy engine see that it has been set up.
define internal void @prepare() {
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @barrier, i32 1)
  call void asm sideeffect "fence.proxy.async;", "~{memory}"()
  ret void
}

; Arrive, and wait until copies have delivered so many bytes. If they never do, trap rather than hang.
; LLVM 21 has no intrinsic for expect_tx. A shared address fits in 32 bits at either pointer width.
define internal void @await(i32 %bytes) {
entry:
  %address = ptrtoint ptr addrspace(3) @barrier to i32
  %phase = call i64 asm sideeffect "mbarrier.arrive.expect_tx.shared.b64 $0, [$1], $2;",
                                   "=l,r,r,~{memory}"(i32 %address, i32 %bytes)
  br label %poll
poll:
  %tries = phi i32 [ 0, %entry ], [ %next, %again ]
  %complete = call i1 @llvm.nvvm.mbarrier.test.wait.shared(ptr addrspace(3) @barrier, i64 %phase)
  br i1 %complete, label %done, label %again
again:
  %next = add i32 %tries, 1
  %patient = icmp ult i32 %next, 10000000
  br i1 %patient, label %poll, label %lost
lost:
  call void @llvm.trap()
  unreachable
done:
  ret void
}

; The copy engine reads the tensor map where the driver put it. Without this it would get a local copy.
!nvvm.annotations = !{!0}
!0 = !{ptr @tile_load, !"grid_constant", !1}
!1 = !{i32 1}  ; parameters count from 1
