; Loads a 16 x 16 box of a 2d array of i32 into shared memory, and adds it to the same box of another
; array. %from and %to point to tensor maps. Launch one thread.
;
;   nvisel llc -mcpu=sm_90 -mattr=+ptx80 examples/tensor_copy.ll -o -

target triple = "nvptx64-nvidia-cuda"

@box = internal addrspace(3) global [256 x i32] undef, align 128
@barrier = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @add_box(ptr %from, ptr %to, i32 %x, i32 %y) {
entry:
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @barrier, i32 1)
  call void asm sideeffect "fence.proxy.async.shared::cta;", "~{memory}"()
  %address = ptrtoint ptr addrspace(3) @barrier to i32
  %phase = call i64 asm sideeffect "mbarrier.arrive.expect_tx.shared.b64 $0, [$1], 1024;",
                                   "=l,r,~{memory}"(i32 %address)

  ; After the coordinates come the mask and the policy, then MultiCast, CacheHint and CtaGroup.
  %landing = addrspacecast ptr addrspace(3) @box to ptr addrspace(7)
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.2d(
      ptr addrspace(7) %landing, ptr addrspace(3) @barrier, ptr %from, i32 %x, i32 %y,
      i16 0, i64 0, i1 false, i1 false, i32 0)
  br label %wait

wait:
  %landed = call i1 @llvm.nvvm.mbarrier.test.wait.shared(ptr addrspace(3) @barrier, i64 %phase)
  br i1 %landed, label %send, label %wait

send:
  call void @llvm.nvvm.cp.async.bulk.tensor.reduce.add.tile.2d(
      ptr addrspace(3) @box, ptr %to, i32 %x, i32 %y, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  ret void
}
