; Copies 1,024 bytes from global memory to shared memory and back out, with the copy engine doing all the
; moving. Launch one thread.
;
;   nvisel llc -mcpu=sm_90 -mattr=+ptx80 examples/bulk_copy.ll -o -
;
; With --nvptx-short-ptr the copies become their SHARED32 opcodes: add -stop-after=finalize-isel to see.

target triple = "nvptx64-nvidia-cuda"

@buffer = internal addrspace(3) global [1024 x i8] undef, align 128
@barrier = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @bulk_copy(ptr addrspace(1) %from, ptr addrspace(1) %to) {
entry:
  ; The barrier awaits one arrival. The fence lets the copy engine see that it is set up.
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @barrier, i32 1)
  call void asm sideeffect "fence.proxy.async.shared::cta;", "~{memory}"()

  ; Arrive, and make it await 1,024 bytes too. LLVM 21 has no intrinsic for this.
  %address = ptrtoint ptr addrspace(3) @barrier to i32
  %phase = call i64 asm sideeffect "mbarrier.arrive.expect_tx.shared.b64 $0, [$1], 1024;",
                                   "=l,r,~{memory}"(i32 %address)

  ; Both flags are off, so the multicast mask and the cache hint are dropped.
  %landing = addrspacecast ptr addrspace(3) @buffer to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %landing, ptr addrspace(3) @barrier, ptr addrspace(1) %from, i32 1024,
      i16 0, i64 0, i1 false, i1 false)
  br label %wait

wait:
  %landed = call i1 @llvm.nvvm.mbarrier.test.wait.shared(ptr addrspace(3) @barrier, i64 %phase)
  br i1 %landed, label %send, label %wait

send:
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(
      ptr addrspace(1) %to, ptr addrspace(3) @buffer, i32 1024, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  ret void
}
