; An im2col load: for one tap of a 3 x 3 convolution, gather the input pixel that the tap sees from each of
; the nine output positions. The result is one column block of the matrix that the convolution multiplies.

target triple = "nvptx64-nvidia-cuda"

@column = internal addrspace(3) global [9 x [4 x i32]] undef, align 128
@barrier = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @im2col(ptr byval([128 x i8]) align 64 %map, ptr addrspace(1) %out,
                               i16 %tap.x, i16 %tap.y) {
  call void @prepare()
  %to = addrspacecast ptr addrspace(3) @column to ptr addrspace(7)
  ; Start at channel 0, w = -1, h = -1 of image 0: where the filter's corner is for the first output.
  ; The engine walks on from there, row by row, and reads each pixel at the tap's offset.
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.4d(
      ptr addrspace(7) %to, ptr addrspace(3) @barrier, ptr %map, i32 0, i32 -1, i32 -1, i32 0,
      i16 %tap.x, i16 %tap.y, i16 0, i64 0, i1 false, i1 false, i32 0)
  call void @await(i32 144)
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(
      ptr addrspace(1) %out, ptr addrspace(3) @column, i32 144, i64 0, i1 false)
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
!0 = !{ptr @im2col, !"grid_constant", !1}
!1 = !{i32 1}  ; parameters count from 1
