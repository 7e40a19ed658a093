; A tensor reduction: every block builds an 8 x 2 tile in shared memory, and has the copy engine add it to
; the same part of a global tensor. The additions are atomic, so the blocks need no order among themselves.

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [16 x i32] undef, align 128

define ptx_kernel void @tensor_reduce(ptr byval([128 x i8]) align 64 %map, i32 %x, i32 %y) {
entry:  ; Thread t of block b contributes (t + 1) * (b + 1).
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %t = add i32 %thread, 1
  %b = add i32 %block, 1
  %share = mul i32 %t, %b
  %mine = getelementptr i32, ptr addrspace(3) @tile, i32 %thread
  store i32 %share, ptr addrspace(3) %mine
  ; The copy engine sees a thread's stores only after that thread's fence.
  call void asm sideeffect "fence.proxy.async;", "~{memory}"()
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %leads = icmp eq i32 %thread, 0
  br i1 %leads, label %send, label %done

send:  ; The instruction names the operation, and the tensor map the type of the elements.
  call void @llvm.nvvm.cp.async.bulk.tensor.reduce.add.tile.2d(
      ptr addrspace(3) @tile, ptr %map, i32 %x, i32 %y, i64 0, i1 false)
  call void @llvm.nvvm.cp.async.bulk.commit.group()
  call void @llvm.nvvm.cp.async.bulk.wait.group(i32 0)
  br label %done

done:
  ret void
}

; The copy engine reads the tensor map where the driver put it. Without this it would get a local copy.
!nvvm.annotations = !{!0}
!0 = !{ptr @tensor_reduce, !"grid_constant", !1}
!1 = !{i32 1}  ; parameters count from 1
