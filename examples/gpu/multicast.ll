; Multicast: the first block of a cluster of two reads 1 KiB once, and it lands in the shared memory of both.
; The first half travels without a cache hint and the second half with one.
;
; Selects CP_ASYNC_BULK_G2S_MC and _G2S_MC_CH, or under --nvptx-short-ptr their SHARED32 forms.

target triple = "nvptx64-nvidia-cuda"

@words = internal addrspace(3) global [256 x i32] undef, align 16
@barrier = internal addrspace(3) global i64 undef, align 8

; Each block has one thread.
define ptx_kernel void @multicast(ptr addrspace(1) %in, ptr addrspace(1) %first, ptr addrspace(1) %second) {
entry:
  call void @prepare()
  ; A copy reports to the mbarrier of every block that it writes to, so both must be ready.
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
  %rank = call i32 @llvm.nvvm.read.ptx.sreg.cluster.ctarank()
  %leads = icmp eq i32 %rank, 0
  br i1 %leads, label %fetch, label %receive

fetch:  ; The mask, 3, has a bit for each block that receives.
  %policy = call i64 asm "createpolicy.fractional.L2::evict_last.b64 $0, 1.0;", "=l"()
  %in.high = getelementptr i8, ptr addrspace(1) %in, i32 512
  %to.low = addrspacecast ptr addrspace(3) @words to ptr addrspace(7)
  %to.high = getelementptr i8, ptr addrspace(7) %to.low, i32 512
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %to.low, ptr addrspace(3) @barrier, ptr addrspace(1) %in, i32 512,
      i16 3, i64 0, i1 true, i1 false)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %to.high, ptr addrspace(3) @barrier, ptr addrspace(1) %in.high, i32 512,
      i16 3, i64 %policy, i1 true, i1 true)
  br label %receive

receive:  ; Each block writes what it got to an output of its own.
  call void @await(i32 1024)
  %out = select i1 %leads, ptr addrspace(1) %first, ptr addrspace(1) %second
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(
      ptr addrspace(1) %out, ptr addrspace(3) @words, i32 1024, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  ; The first block must not leave while its copy is still on the way to the second.
  call void @llvm.nvvm.barrier.cluster.arrive()
  call void @llvm.nvvm.barrier.cluster.wait()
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
