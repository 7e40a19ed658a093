; A WMMA matrix product: one warp computes D = A x B + C on the tensor cores. All four are 16 x 16 and stored
; by rows; A and B hold halves, and C and D floats. Each matrix is spread over the warp's registers as a
; fragment, in an order that only the hardware knows.

target triple = "nvptx64-nvidia-cuda"

@staged = internal addrspace(3) global [256 x half] undef, align 32

define ptx_kernel void @product(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c,
                                ptr addrspace(1) %d) "nvvm.reqntid"="32" {
  ; A goes by way of shared memory, as in a real kernel: 16 bytes for each thread.
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %from = getelementptr <4 x i32>, ptr addrspace(1) %a, i32 %thread
  %to = getelementptr <4 x i32>, ptr addrspace(3) @staged, i32 %thread
  %part = load <4 x i32>, ptr addrspace(1) %from
  store <4 x i32> %part, ptr addrspace(3) %to
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)

  %A = call {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>}
      @llvm.nvvm.wmma.m16n16k16.load.a.row.f16.p3(ptr addrspace(3) @staged)
  %a0 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %A, 0
  %a1 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %A, 1
  %a2 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %A, 2
  %a3 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %A, 3
  %a4 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %A, 4
  %a5 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %A, 5
  %a6 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %A, 6
  %a7 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %A, 7

  %B = call {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>}
      @llvm.nvvm.wmma.m16n16k16.load.b.row.f16.p1(ptr addrspace(1) %b)
  %b0 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %B, 0
  %b1 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %B, 1
  %b2 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %B, 2
  %b3 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %B, 3
  %b4 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %B, 4
  %b5 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %B, 5
  %b6 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %B, 6
  %b7 = extractvalue {<2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>, <2 x half>} %B, 7

  %C = call {float, float, float, float, float, float, float, float}
      @llvm.nvvm.wmma.m16n16k16.load.c.row.f32.p1(ptr addrspace(1) %c)
  %c0 = extractvalue {float, float, float, float, float, float, float, float} %C, 0
  %c1 = extractvalue {float, float, float, float, float, float, float, float} %C, 1
  %c2 = extractvalue {float, float, float, float, float, float, float, float} %C, 2
  %c3 = extractvalue {float, float, float, float, float, float, float, float} %C, 3
  %c4 = extractvalue {float, float, float, float, float, float, float, float} %C, 4
  %c5 = extractvalue {float, float, float, float, float, float, float, float} %C, 5
  %c6 = extractvalue {float, float, float, float, float, float, float, float} %C, 6
  %c7 = extractvalue {float, float, float, float, float, float, float, float} %C, 7

  %D = call {float, float, float, float, float, float, float, float}
      @llvm.nvvm.wmma.m16n16k16.mma.row.row.f32.f32(
      <2 x half> %a0, <2 x half> %a1, <2 x half> %a2, <2 x half> %a3,
      <2 x half> %a4, <2 x half> %a5, <2 x half> %a6, <2 x half> %a7,
      <2 x half> %b0, <2 x half> %b1, <2 x half> %b2, <2 x half> %b3,
      <2 x half> %b4, <2 x half> %b5, <2 x half> %b6, <2 x half> %b7,
      float %c0, float %c1, float %c2, float %c3,
      float %c4, float %c5, float %c6, float %c7)
  %d0 = extractvalue {float, float, float, float, float, float, float, float} %D, 0
  %d1 = extractvalue {float, float, float, float, float, float, float, float} %D, 1
  %d2 = extractvalue {float, float, float, float, float, float, float, float} %D, 2
  %d3 = extractvalue {float, float, float, float, float, float, float, float} %D, 3
  %d4 = extractvalue {float, float, float, float, float, float, float, float} %D, 4
  %d5 = extractvalue {float, float, float, float, float, float, float, float} %D, 5
  %d6 = extractvalue {float, float, float, float, float, float, float, float} %D, 6
  %d7 = extractvalue {float, float, float, float, float, float, float, float} %D, 7
  call void @llvm.nvvm.wmma.m16n16k16.store.d.row.f32.p1(ptr addrspace(1) %d,
      float %d0, float %d1, float %d2, float %d3, float %d4, float %d5, float %d6, float %d7)
  ret void
}
