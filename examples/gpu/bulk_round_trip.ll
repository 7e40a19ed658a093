; A bulk round trip: 1 KiB goes from global to shared memory, each thread adds one to a word of it, and it
; goes back. The first half travels without a cache hint and the second half with one.
;
; Selects CP_ASYNC_BULK_G2S, _G2S_CH, _S2G and _S2G_CH, or under --nvptx-short-ptr their SHARED32 forms.

target triple = "nvptx64-nvidia-cuda"

@words = internal addrspace(3) global [256 x i32] undef, align 16
@barrier = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @round_trip(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %skip) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %leads = icmp eq i32 %thread, 0
  %policy = call i64 asm "createpolicy.fractional.L2::evict_first.b64 $0, 1.0;", "=l"()
  %words.high = getelementptr i8, ptr addrspace(3) @words, i32 512
  br i1 %leads, label %fetch, label %work

fetch:  ; One thread asks for the copies. The last two arguments turn on multicast and the cache hint.
  call void @prepare()
  %from.low = getelementptr i8, ptr addrspace(1) %in, i32 %skip
  %from.high = getelementptr i8, ptr addrspace(1) %from.low, i32 512
  %to.low = addrspacecast ptr addrspace(3) @words to ptr addrspace(7)
  %to.high = addrspacecast ptr addrspace(3) %words.high to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %to.low, ptr addrspace(3) @barrier, ptr addrspace(1) %from.low, i32 512,
      i16 0, i64 0, i1 false, i1 false)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %to.high, ptr addrspace(3) @barrier, ptr addrspace(1) %from.high, i32 512,
      i16 0, i64 %policy, i1 false, i1 true)
  call void @await(i32 1024)
  br label %work

work:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %mine = getelementptr i32, ptr addrspace(3) @words, i32 %thread
  %word = load i32, ptr addrspace(3) %mine
  %more = add i32 %word, 1
  store i32 %more, ptr addrspace(3) %mine
  ; The copy engine sees a thread's stores only after that thread's fence.
  call void asm sideeffect "fence.proxy.async;", "~{memory}"()
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br i1 %leads, label %send, label %done

send:  ; Copies out of shared memory report to a group, not to an mbarrier.
  %out.high = getelementptr i8, ptr addrspace(1) %out, i32 512
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(
      ptr addrspace(1) %out, ptr addrspace(3) @words, i32 512, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(
      ptr addrspace(1) %out.high, ptr addrspace(3) %words.high, i32 512, i64 %policy, i1 true)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  br label %done

done:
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
