; The life of some tensor memory: allocate it, fill it from shared memory, wait for that, and free it.
; %matrix is a shared-memory descriptor. Launch one warp.
;
;   nvisel llc -mcpu=sm_100a examples/tcgen05.ll -o -

target triple = "nvptx64-nvidia-cuda"

@slot = internal addrspace(3) global i32 undef, align 4
@barrier = internal addrspace(3) global i64 undef, align 8

define ptx_kernel void @fill(i64 %matrix) {
entry:
  call void @llvm.nvvm.tcgen05.alloc.shared.cg1(ptr addrspace(3) @slot, i32 32)
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  %columns = load ptr addrspace(6), ptr addrspace(3) @slot
  %election = call { i32, i1 } @llvm.nvvm.elect.sync(i32 -1)
  %leads = extractvalue { i32, i1 } %election, 1
  br i1 %leads, label %copy, label %free

copy:
  ; Two arrivals end the phase: this thread's, and the one that `commit` makes when the copy is done.
  call void @llvm.nvvm.mbarrier.init.shared(ptr addrspace(3) @barrier, i32 2)
  %phase = call i64 @llvm.nvvm.mbarrier.arrive.shared(ptr addrspace(3) @barrier)
  call void @llvm.nvvm.tcgen05.cp.64x128b_warpx2_02_13.cg1(ptr addrspace(6) %columns, i64 %matrix)
  call void @llvm.nvvm.tcgen05.commit.shared.cg1(ptr addrspace(3) @barrier)
  br label %wait

wait:
  %done = call i1 @llvm.nvvm.mbarrier.test.wait.shared(ptr addrspace(3) @barrier, i64 %phase)
  br i1 %done, label %free, label %wait

free:
  call void @llvm.nvvm.bar.warp.sync(i32 -1)
  call void @llvm.nvvm.tcgen05.dealloc.cg1(ptr addrspace(6) %columns, i32 32)
  call void @llvm.nvvm.tcgen05.relinq.alloc.permit.cg1()
  ret void
}
