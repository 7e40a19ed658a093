; One warp computes D = A * B with mma.sync. All are halves: A is 16 x 16 and D is 16 x 8, by rows, and B is
; 16 x 8, by columns. ldmatrix and stmatrix deal the rows of 8 x 8 blocks to the lanes, and gather them again.
;
;   nvisel llc -mcpu=sm_90 examples/mma.ll -o -

target triple = "nvptx64-nvidia-cuda"

@tile = internal addrspace(3) global [32 x <4 x i32>] undef, align 16

define ptx_kernel void @multiply(ptr %a, ptr %b, ptr %d) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %row = and i32 %lane, 15
  %side = lshr i32 %lane, 4
  %slot = getelementptr <4 x i32>, ptr addrspace(3) @tile, i32 %lane

  ; Lanes 0 to 15 bring the left halves of A's rows, and the others the right halves.
  %a.at = getelementptr [2 x <4 x i32>], ptr %a, i32 %row, i32 %side
  %a.row = load <4 x i32>, ptr %a.at
  store <4 x i32> %a.row, ptr addrspace(3) %slot
  call void @llvm.nvvm.barrier0()
  %a.all = call {i32, i32, i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x4.b16.p3(ptr addrspace(3) %slot)
  %a0.bits = extractvalue {i32, i32, i32, i32} %a.all, 0
  %a1.bits = extractvalue {i32, i32, i32, i32} %a.all, 1
  %a2.bits = extractvalue {i32, i32, i32, i32} %a.all, 2
  %a3.bits = extractvalue {i32, i32, i32, i32} %a.all, 3
  %a0 = bitcast i32 %a0.bits to <2 x half>
  %a1 = bitcast i32 %a1.bits to <2 x half>
  %a2 = bitcast i32 %a2.bits to <2 x half>
  %a3 = bitcast i32 %a3.bits to <2 x half>

  ; The layout of a fragment is documented, so B's can be loaded by hand: four lanes share a column.
  %column = lshr i32 %lane, 2
  %pair = and i32 %lane, 3
  %b0.at = getelementptr [8 x <2 x half>], ptr %b, i32 %column, i32 %pair
  %b1.at = getelementptr <2 x half>, ptr %b0.at, i32 4
  %b0 = load <2 x half>, ptr %b0.at
  %b1 = load <2 x half>, ptr %b1.at

  %sums = call {<2 x half>, <2 x half>} @llvm.nvvm.mma.m16n8k16.row.col.f16.f16(
      <2 x half> %a0, <2 x half> %a1, <2 x half> %a2, <2 x half> %a3, <2 x half> %b0, <2 x half> %b1,
      <2 x half> zeroinitializer, <2 x half> zeroinitializer)
  %d0 = extractvalue {<2 x half>, <2 x half>} %sums, 0
  %d1 = extractvalue {<2 x half>, <2 x half>} %sums, 1
  %d0.bits = bitcast <2 x half> %d0 to i32
  %d1.bits = bitcast <2 x half> %d1 to i32

  call void @llvm.nvvm.barrier0()
  call void @llvm.nvvm.stmatrix.sync.aligned.m8n8.x2.b16.p3(ptr addrspace(3) %slot, i32 %d0.bits, i32 %d1.bits)
  call void @llvm.nvvm.barrier0()
  %has.row = icmp eq i32 %side, 0
  br i1 %has.row, label %write, label %done

write:
  %d.row = load <4 x i32>, ptr addrspace(3) %slot
  %d.at = getelementptr <4 x i32>, ptr %d, i32 %lane
  store <4 x i32> %d.row, ptr %d.at
  br label %done

done:
  ret void
}
