; An ordinary kernel: adds %count floats to %total. Each warp sums its share with shuffles, and one of its
; lanes adds the result atomically. Launch at least %count threads, in whole warps.
;
;   nvisel llc -mcpu=sm_80 examples/warp_sum.ll -o -

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @warp_sum(ptr %values, i32 %count, ptr %total) {
entry:
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %width = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = mul i32 %block, %width
  %index = add i32 %first, %thread
  %inside = icmp slt i32 %index, %count
  br i1 %inside, label %read, label %fold

read:
  %place = getelementptr float, ptr %values, i32 %index
  %value = load float, ptr %place
  br label %fold

fold:
  %sum = phi float [ 0.0, %entry ], [ %value, %read ], [ %larger, %fold ]
  %distance = phi i32 [ 16, %entry ], [ 16, %read ], [ %half, %fold ]
  %other = call float @llvm.nvvm.shfl.sync.down.f32(i32 -1, float %sum, i32 %distance, i32 31)
  %larger = fadd float %sum, %other
  %half = lshr i32 %distance, 1
  %again = icmp ne i32 %half, 0
  br i1 %again, label %fold, label %folded

folded:
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %leads = icmp eq i32 %lane, 0
  br i1 %leads, label %add, label %done

add:
  %before = atomicrmw fadd ptr %total, float %larger monotonic
  br label %done

done:
  ret void
}
