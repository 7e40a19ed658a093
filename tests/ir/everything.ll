; A little of every part of the grammar. llvm-as 21 reads this file.
source_filename = "everything.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
module asm ".global .b32 raw;"

%pair = type { i32, %"inner type" }
%"inner type" = type <{ i8, double }>
%list = type { %list*, i32 }
%hidden = type opaque
$shared = comdat any

@text = private unnamed_addr constant [4 x i8] c"a\\\0A\00", align 1
@"größe" = internal addrspace(3) global [2 x half] [half 0xH3C00, half -2.0], section "s", !mark !0
@table = dso_local global { ptr, i64 } { ptr @later, i64 ptrtoint (ptr getelementptr inbounds (i8, ptr @text, i64 1) to i64) }
@later = external global %hidden
@lanes = constant <4 x i16> splat (i16 -1)
@0 = weak global %pair { i32 u0xFF, %"inner type" <{ i8 1, double 1.5e+00 }> }
@other = alias i32 (i32), ptr @shared

declare !mark !0 noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #0
declare i32 @printf(ptr nocapture readonly, ...)

define linkonce_odr i32 @shared(i32) local_unnamed_addr #1 comdat align 4 {
  %2 = add nuw nsw i32 %0, 1 /* a block comment */
  mul i32 %2, %2
  ret i32 %3
}

define ptx_kernel void @kernel(ptr byval(%pair) align 8 %by, i32* %old, <2 x float> %v) "key"="a;b" !dbg !3 {
entry:
  %slot = alloca [4 x i32], i32 2, align 16
    #dbg_declare(ptr %slot, !6, !DIExpression(DW_OP_plus_uconst, 4), !7)
  %id = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x(), !dbg !7
  switch i32 %id, label %"the loop" [
    i32 0, label %done
    i32 -1, label %done
  ]
"the loop":
  %i = phi i32 [ 0, %entry ], [ %next, %"the loop" ]
  %at = getelementptr inbounds nuw [4 x i32], ptr %slot, i64 0, i32 %i
  %seen = load atomic volatile i32, ptr %at syncscope("block") acquire, align 4
  %swap = cmpxchg weak ptr %old, i32 %seen, i32 7 acq_rel monotonic
  %was = atomicrmw fadd ptr %old, float 0x3FB99999A0000000 seq_cst
  %ok = extractvalue { i32, i1 } %swap, 1
  %next = select i1 %ok, i32 %i, i32 %seen
  %wide = shufflevector <2 x float> %v, <2 x float> poison, <3 x i32> <i32 1, i32 poison, i32 2>
  %lane = extractelement <3 x float> %wide, i64 0
  %less = fcmp fast olt float %lane, %was
  br i1 %less, label %"the loop", label %done, !llvm.loop !1
done:
  %raw = call i32 asm sideeffect "mov.u32 $0, %laneid;", "=r"() nounwind
  %count = call i32 @llvm.ctpop.i32(i32 %raw)
  call i32 (ptr, ...) @printf(ptr noundef @text, i32 %count)
  fence syncscope("device") release
  ret void
}

attributes #0 = { nounwind memory(none) }
attributes #1 = { noinline alignstack=8 "target-cpu"="sm_90" "bare" }

!llvm.dbg.cu = !{!4}
!llvm.module.flags = !{!2}
!0 = !{!"text", i32 1, null, ptr @kernel}
!1 = distinct !{!1}
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "kernel", file: !5, line: 3, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !4)
!4 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !5, isOptimized: true, emissionKind: FullDebug)
!5 = !DIFile(filename: "everything.cu", directory: "/")
!6 = !DILocalVariable(name: "slot", scope: !3)
!7 = !DILocation(line: 4, column: 2, scope: !3)
