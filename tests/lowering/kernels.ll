; ModuleID = 'kernels.cu'
source_filename = "kernels.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

%struct.f4 = type { float, float, float, float }
%struct.P = type { i32, float, double, [3 x i16], ptr }

@coef = dso_local addrspace(4) externally_initialized constant [16 x float] zeroinitializer, align 4
@counter = dso_local addrspace(1) externally_initialized global i32 0, align 4
@table = dso_local addrspace(1) externally_initialized global [8 x i32] [i32 1, i32 2, i32 3, i32 5, i32 8, i32 13, i32 21, i32 34], align 4
@_ZZ6reduceE1s = internal unnamed_addr addrspace(3) global [256 x float] undef, align 4
@_ZZ4histE1b = internal addrspace(3) global [256 x i32] undef, align 4
@_ZZ9transposeE1t = internal unnamed_addr addrspace(3) global [32 x [33 x float]] undef, align 4
@llvm.compiler.used = appending global [3 x ptr] [ptr addrspacecast (ptr addrspace(4) @coef to ptr), ptr addrspacecast (ptr addrspace(1) @counter to ptr), ptr addrspacecast (ptr addrspace(1) @table to ptr)], section "llvm.metadata"

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite)
define dso_local ptx_kernel void @saxpy(i32 noundef %0, float noundef %1, ptr noalias noundef readonly captures(none) %2, ptr noundef captures(none) %3) local_unnamed_addr #0 {
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %6 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %7 = mul i32 %5, %6
  %8 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %9 = add i32 %7, %8
  %10 = icmp slt i32 %9, %0
  br i1 %10, label %11, label %19

11:                                               ; preds = %4
  %12 = sext i32 %9 to i64
  %13 = getelementptr inbounds float, ptr %2, i64 %12
  %14 = load float, ptr %13, align 4, !tbaa !22
  %15 = fmul contract float %1, %14
  %16 = getelementptr inbounds float, ptr %3, i64 %12
  %17 = load float, ptr %16, align 4, !tbaa !22
  %18 = fadd contract float %15, %17
  store float %18, ptr %16, align 4, !tbaa !22
  br label %19

19:                                               ; preds = %11, %4
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr captures(none)) #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr captures(none)) #1

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind memory(argmem: readwrite)
define dso_local ptx_kernel void @gridstride(i32 noundef %0, ptr noundef readonly captures(none) %1, ptr noundef writeonly captures(none) %2) local_unnamed_addr #2 {
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %6 = mul i32 %4, %5
  %7 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %8 = add i32 %6, %7
  %9 = icmp slt i32 %8, %0
  br i1 %9, label %10, label %13

10:                                               ; preds = %3
  %11 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
  %12 = mul i32 %5, %11
  br label %14

13:                                               ; preds = %14, %3
  ret void

14:                                               ; preds = %10, %14
  %15 = phi i32 [ %8, %10 ], [ %22, %14 ]
  %16 = sext i32 %15 to i64
  %17 = getelementptr inbounds double, ptr %1, i64 %16
  %18 = load double, ptr %17, align 8, !tbaa !26
  %19 = fdiv contract double %18, 3.000000e+00
  %20 = fadd contract double %19, 1.000000e+00
  %21 = getelementptr inbounds double, ptr %2, i64 %16
  store double %20, ptr %21, align 8, !tbaa !26
  %22 = add i32 %15, %12
  %23 = icmp slt i32 %22, %0
  br i1 %23, label %14, label %13, !llvm.loop !28
}

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define dso_local ptx_kernel void @reduce(ptr noundef readonly captures(none) %0, ptr noundef captures(none) %1, i32 noundef %2) local_unnamed_addr #3 {
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %6 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %7 = mul i32 %5, %6
  %8 = add i32 %7, %4
  %9 = icmp ult i32 %8, %2
  br i1 %9, label %10, label %14

10:                                               ; preds = %3
  %11 = zext i32 %8 to i64
  %12 = getelementptr inbounds nuw float, ptr %0, i64 %11
  %13 = load float, ptr %12, align 4, !tbaa !22
  br label %14

14:                                               ; preds = %3, %10
  %15 = phi contract float [ %13, %10 ], [ 0.000000e+00, %3 ]
  %16 = zext nneg i32 %4 to i64
  %17 = getelementptr inbounds nuw [256 x float], ptr addrspacecast (ptr addrspace(3) @_ZZ6reduceE1s to ptr), i64 0, i64 %16
  store float %15, ptr %17, align 4, !tbaa !22
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %18 = icmp samesign ult i32 %6, 2
  br i1 %18, label %19, label %21

19:                                               ; preds = %32, %14
  %20 = icmp eq i32 %4, 0
  br i1 %20, label %34, label %37

21:                                               ; preds = %14, %32
  %22 = phi i32 [ %23, %32 ], [ %6, %14 ]
  %23 = lshr i32 %22, 1
  %24 = icmp samesign ult i32 %4, %23
  br i1 %24, label %25, label %32

25:                                               ; preds = %21
  %26 = add nuw nsw i32 %23, %4
  %27 = zext nneg i32 %26 to i64
  %28 = getelementptr inbounds nuw [256 x float], ptr addrspacecast (ptr addrspace(3) @_ZZ6reduceE1s to ptr), i64 0, i64 %27
  %29 = load float, ptr %28, align 4, !tbaa !22
  %30 = load float, ptr %17, align 4, !tbaa !22
  %31 = fadd contract float %29, %30
  store float %31, ptr %17, align 4, !tbaa !22
  br label %32

32:                                               ; preds = %25, %21
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %33 = icmp samesign ult i32 %22, 4
  br i1 %33, label %19, label %21, !llvm.loop !30

34:                                               ; preds = %19
  %35 = load float, ptr addrspacecast (ptr addrspace(3) @_ZZ6reduceE1s to ptr), align 4, !tbaa !22
  %36 = atomicrmw fadd ptr %1, float %35 seq_cst, align 4
  br label %37

37:                                               ; preds = %34, %19
  ret void
}

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) #4

; Function Attrs: convergent mustprogress noinline norecurse nounwind memory(argmem: readwrite, inaccessiblemem: readwrite)
define dso_local ptx_kernel void @warpsum(ptr noundef readonly captures(none) %0, ptr noundef captures(none) %1) local_unnamed_addr #5 {
  %3 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %5 = mul i32 %3, %4
  %6 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %7 = add i32 %5, %6
  %8 = zext i32 %7 to i64
  %9 = getelementptr inbounds nuw i32, ptr %0, i64 %8
  %10 = load i32, ptr %9, align 4, !tbaa !31
  %11 = tail call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %10, i32 16, i32 31)
  %12 = add nsw i32 %11, %10
  %13 = tail call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %12, i32 8, i32 31)
  %14 = add nsw i32 %13, %12
  %15 = tail call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %14, i32 4, i32 31)
  %16 = add nsw i32 %15, %14
  %17 = tail call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %16, i32 2, i32 31)
  %18 = add nsw i32 %17, %16
  %19 = tail call i32 @llvm.nvvm.shfl.sync.down.i32(i32 -1, i32 %18, i32 1, i32 31)
  %20 = and i32 %6, 31
  %21 = icmp eq i32 %20, 0
  br i1 %21, label %22, label %25

22:                                               ; preds = %2
  %23 = add nsw i32 %19, %18
  %24 = atomicrmw add ptr %1, i32 %23 seq_cst, align 4
  br label %25

25:                                               ; preds = %22, %2
  ret void
}

; Function Attrs: convergent nocallback nounwind memory(inaccessiblemem: readwrite)
declare i32 @llvm.nvvm.shfl.sync.down.i32(i32, i32, i32, i32) #6

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define dso_local ptx_kernel void @hist(ptr noundef readonly captures(none) %0, i32 noundef %1, ptr noundef captures(none) %2) local_unnamed_addr #3 {
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %5 = zext nneg i32 %4 to i64
  %6 = getelementptr inbounds nuw [256 x i32], ptr addrspacecast (ptr addrspace(3) @_ZZ4histE1b to ptr), i64 0, i64 %5
  store i32 0, ptr %6, align 4, !tbaa !31
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %7 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %8 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %9 = mul i32 %7, %8
  %10 = add i32 %9, %4
  %11 = icmp slt i32 %10, %1
  br i1 %11, label %12, label %19

12:                                               ; preds = %3
  %13 = sext i32 %10 to i64
  %14 = getelementptr inbounds i8, ptr %0, i64 %13
  %15 = load i8, ptr %14, align 1, !tbaa !33
  %16 = zext i8 %15 to i64
  %17 = getelementptr inbounds nuw [256 x i32], ptr addrspacecast (ptr addrspace(3) @_ZZ4histE1b to ptr), i64 0, i64 %16
  %18 = atomicrmw add ptr %17, i32 1 seq_cst, align 4
  br label %19

19:                                               ; preds = %12, %3
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %20 = getelementptr inbounds nuw i32, ptr %2, i64 %5
  %21 = load i32, ptr %6, align 4, !tbaa !31
  %22 = atomicrmw add ptr %20, i32 %21 seq_cst, align 4
  ret void
}

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define dso_local ptx_kernel void @transpose(ptr noundef readonly captures(none) %0, ptr noundef writeonly captures(none) %1, i32 noundef %2, i32 noundef %3) local_unnamed_addr #3 {
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %6 = shl i32 %5, 5
  %7 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %8 = add i32 %6, %7
  %9 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %10 = shl nuw nsw i32 %9, 5
  %11 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %12 = add nuw nsw i32 %10, %11
  %13 = icmp slt i32 %8, %2
  %14 = icmp slt i32 %12, %3
  %15 = and i1 %13, %14
  br i1 %15, label %16, label %25

16:                                               ; preds = %4
  %17 = zext nneg i32 %11 to i64
  %18 = zext nneg i32 %7 to i64
  %19 = getelementptr inbounds nuw [32 x [33 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ9transposeE1t to ptr), i64 0, i64 %17, i64 %18
  %20 = mul nsw i32 %2, %12
  %21 = add nsw i32 %20, %8
  %22 = sext i32 %21 to i64
  %23 = getelementptr inbounds float, ptr %0, i64 %22
  %24 = load float, ptr %23, align 4, !tbaa !22
  store float %24, ptr %19, align 4, !tbaa !22
  br label %25

25:                                               ; preds = %16, %4
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %26 = add nuw nsw i32 %10, %7
  %27 = add i32 %6, %11
  %28 = icmp slt i32 %26, %3
  %29 = icmp slt i32 %27, %2
  %30 = and i1 %29, %28
  br i1 %30, label %31, label %40

31:                                               ; preds = %25
  %32 = mul nsw i32 %3, %27
  %33 = add nsw i32 %32, %26
  %34 = sext i32 %33 to i64
  %35 = getelementptr inbounds float, ptr %1, i64 %34
  %36 = zext nneg i32 %7 to i64
  %37 = zext nneg i32 %11 to i64
  %38 = getelementptr inbounds nuw [32 x [33 x float]], ptr addrspacecast (ptr addrspace(3) @_ZZ9transposeE1t to ptr), i64 0, i64 %36, i64 %37
  %39 = load float, ptr %38, align 4, !tbaa !22
  store float %39, ptr %35, align 4, !tbaa !22
  br label %40

40:                                               ; preds = %31, %25
  ret void
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind memory(argmem: readwrite)
define dso_local ptx_kernel void @matmul(ptr noundef readonly captures(none) %0, ptr noundef readonly captures(none) %1, ptr noundef writeonly captures(none) %2, i32 noundef %3) local_unnamed_addr #2 {
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.y()
  %6 = shl nuw nsw i32 %5, 4
  %7 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %8 = add nuw nsw i32 %6, %7
  %9 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %10 = shl i32 %9, 4
  %11 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %12 = add i32 %10, %11
  %13 = icmp sgt i32 %3, 0
  %14 = mul nsw i32 %3, %8
  br i1 %13, label %20, label %15

15:                                               ; preds = %20, %4
  %16 = phi float [ 0.000000e+00, %4 ], [ %33, %20 ]
  %17 = add nsw i32 %14, %12
  %18 = sext i32 %17 to i64
  %19 = getelementptr inbounds float, ptr %2, i64 %18
  store float %16, ptr %19, align 4, !tbaa !22
  ret void

20:                                               ; preds = %4, %20
  %21 = phi i32 [ %34, %20 ], [ 0, %4 ]
  %22 = phi float [ %33, %20 ], [ 0.000000e+00, %4 ]
  %23 = add nuw nsw i32 %21, %14
  %24 = zext nneg i32 %23 to i64
  %25 = getelementptr inbounds nuw float, ptr %0, i64 %24
  %26 = load float, ptr %25, align 4, !tbaa !22
  %27 = mul nuw nsw i32 %21, %3
  %28 = add nsw i32 %27, %12
  %29 = sext i32 %28 to i64
  %30 = getelementptr inbounds float, ptr %1, i64 %29
  %31 = load float, ptr %30, align 4, !tbaa !22
  %32 = fmul contract float %26, %31
  %33 = fadd contract float %22, %32
  %34 = add nuw nsw i32 %21, 1
  %35 = icmp eq i32 %34, %3
  br i1 %35, label %15, label %20, !llvm.loop !34
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite)
define dso_local ptx_kernel void @divs(ptr noundef captures(none) %0, ptr noundef captures(none) %1, ptr noundef captures(none) %2, i32 noundef %3) local_unnamed_addr #0 {
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %6 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %7 = mul i32 %5, %6
  %8 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %9 = add i32 %7, %8
  %10 = sext i32 %9 to i64
  %11 = getelementptr inbounds i32, ptr %0, i64 %10
  %12 = load i32, ptr %11, align 4, !tbaa !31
  %13 = sdiv i32 %12, 7
  %14 = srem i32 %12, %3
  %15 = add nsw i32 %13, %14
  %16 = sdiv i32 %12, 4
  %17 = add nsw i32 %15, %16
  store i32 %17, ptr %11, align 4, !tbaa !31
  %18 = getelementptr inbounds i32, ptr %1, i64 %10
  %19 = load i32, ptr %18, align 4, !tbaa !31
  %20 = udiv i32 %19, 10
  %21 = urem i32 %19, 7
  %22 = add nuw nsw i32 %20, %21
  store i32 %22, ptr %18, align 4, !tbaa !31
  %23 = getelementptr inbounds i64, ptr %2, i64 %10
  %24 = load i64, ptr %23, align 8, !tbaa !36
  %25 = sext i32 %3 to i64
  %26 = sdiv i64 %24, %25
  %27 = srem i64 %24, 1000
  %28 = add nsw i64 %26, %27
  store i64 %28, ptr %23, align 8, !tbaa !36
  ret void
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite)
define dso_local ptx_kernel void @vec(ptr noundef readonly captures(none) %0, ptr noundef writeonly captures(none) %1, float noundef %2) local_unnamed_addr #0 {
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %6 = mul i32 %4, %5
  %7 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %8 = add i32 %6, %7
  %9 = sext i32 %8 to i64
  %10 = getelementptr inbounds %struct.f4, ptr %0, i64 %9
  %11 = load float, ptr %10, align 16, !tbaa !22
  %12 = getelementptr inbounds nuw i8, ptr %10, i64 4
  %13 = load float, ptr %12, align 4, !tbaa !22
  %14 = getelementptr inbounds nuw i8, ptr %10, i64 8
  %15 = load float, ptr %14, align 8, !tbaa !22
  %16 = getelementptr inbounds nuw i8, ptr %10, i64 12
  %17 = load float, ptr %16, align 4, !tbaa !22
  %18 = fmul contract float %2, %11
  %19 = fmul contract float %2, %13
  %20 = fadd contract float %2, %15
  %21 = fsub contract float %17, %2
  %22 = getelementptr inbounds %struct.f4, ptr %1, i64 %9
  store float %18, ptr %22, align 16, !tbaa !22
  %23 = getelementptr inbounds nuw i8, ptr %22, i64 4
  store float %19, ptr %23, align 4, !tbaa !22
  %24 = getelementptr inbounds nuw i8, ptr %22, i64 8
  store float %20, ptr %24, align 8, !tbaa !22
  %25 = getelementptr inbounds nuw i8, ptr %22, i64 12
  store float %21, ptr %25, align 4, !tbaa !22
  ret void
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(write, argmem: readwrite, inaccessiblemem: none)
define dso_local ptx_kernel void @byval(ptr noundef readonly byval(%struct.P) align 8 captures(none) %0, ptr noundef writeonly captures(none) %1) local_unnamed_addr #7 {
  %3 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %5 = mul i32 %3, %4
  %6 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %7 = add i32 %5, %6
  %8 = load i32, ptr %0, align 8, !tbaa !38
  %9 = icmp slt i32 %7, %8
  br i1 %9, label %10, label %26

10:                                               ; preds = %2
  %11 = getelementptr inbounds nuw i8, ptr %0, i64 4
  %12 = load float, ptr %11, align 4, !tbaa !42
  %13 = fpext contract float %12 to double
  %14 = getelementptr inbounds nuw i8, ptr %0, i64 8
  %15 = load double, ptr %14, align 8, !tbaa !43
  %16 = fmul contract double %15, %13
  %17 = fptrunc contract double %16 to float
  %18 = getelementptr inbounds nuw i8, ptr %0, i64 24
  %19 = load ptr, ptr %18, align 8, !tbaa !44
  %20 = sext i32 %7 to i64
  %21 = getelementptr inbounds float, ptr %19, i64 %20
  store float %17, ptr %21, align 4, !tbaa !22
  %22 = getelementptr inbounds nuw i8, ptr %0, i64 18
  %23 = load i16, ptr %22, align 2, !tbaa !45
  %24 = sext i16 %23 to i32
  %25 = getelementptr inbounds i32, ptr %1, i64 %20
  store i32 %24, ptr %25, align 4, !tbaa !31
  br label %26

26:                                               ; preds = %10, %2
  ret void
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite)
define dso_local ptx_kernel void @bits(ptr noundef captures(none) %0, ptr noundef captures(none) %1) local_unnamed_addr #0 {
  %3 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %5 = mul i32 %3, %4
  %6 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %7 = add i32 %5, %6
  %8 = sext i32 %7 to i64
  %9 = getelementptr inbounds i32, ptr %0, i64 %8
  %10 = load i32, ptr %9, align 4, !tbaa !31
  %11 = shl i32 %10, 13
  %12 = xor i32 %11, %10
  %13 = lshr i32 %12, 17
  %14 = xor i32 %13, %12
  %15 = tail call i32 @llvm.fshl.i32(i32 %14, i32 %14, i32 5)
  %16 = and i32 %15, 8
  %17 = icmp eq i32 %16, 0
  %18 = tail call range(i32 0, 33) i32 @llvm.ctpop.i32(i32 %14)
  %19 = select i1 %17, i32 0, i32 %18
  %20 = add i32 %19, %15
  %21 = lshr i32 %20, 4
  %22 = and i32 %21, 255
  %23 = or i32 %20, 1
  %24 = tail call range(i32 0, 32) i32 @llvm.ctlz.i32(i32 %23, i1 true)
  %25 = add nuw nsw i32 %22, %24
  %26 = and i32 %20, 64
  %27 = icmp eq i32 %26, 0
  %28 = select i1 %27, i32 9, i32 3
  %29 = add nuw nsw i32 %25, %28
  store i32 %29, ptr %9, align 4, !tbaa !31
  %30 = getelementptr inbounds i64, ptr %1, i64 %8
  %31 = load i64, ptr %30, align 8, !tbaa !47
  %32 = mul i64 %31, 6364136223846793005
  %33 = lshr i64 %31, 33
  %34 = add i64 %32, %33
  %35 = zext i32 %20 to i64
  %36 = mul nuw i64 %35, %35
  %37 = add i64 %34, %36
  store i64 %37, ptr %30, align 8, !tbaa !47
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.ctpop.i32(i32) #8

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.ctlz.i32(i32, i1 immarg) #8

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(readwrite, inaccessiblemem: none)
define dso_local ptx_kernel void @sw(ptr noundef captures(none) %0) local_unnamed_addr #9 {
  %2 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %3 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %4 = mul i32 %2, %3
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %6 = add i32 %4, %5
  %7 = sext i32 %6 to i64
  %8 = getelementptr inbounds i32, ptr %0, i64 %7
  %9 = load i32, ptr %8, align 4, !tbaa !31
  switch i32 %9, label %20 [
    i32 0, label %10
    i32 1, label %15
    i32 7, label %17
  ]

10:                                               ; preds = %1
  %11 = and i32 %6, 7
  %12 = zext nneg i32 %11 to i64
  %13 = getelementptr inbounds nuw [8 x i32], ptr addrspacecast (ptr addrspace(1) @table to ptr), i64 0, i64 %12
  %14 = load i32, ptr %13, align 4, !tbaa !31
  store i32 %14, ptr %8, align 4, !tbaa !31
  br label %21

15:                                               ; preds = %1
  %16 = getelementptr i8, ptr %8, i64 4
  store i32 2, ptr %16, align 4, !tbaa !31
  br label %21

17:                                               ; preds = %1
  %18 = load i32, ptr addrspacecast (ptr addrspace(1) @counter to ptr), align 4, !tbaa !31
  %19 = add nsw i32 %18, 1
  store i32 %19, ptr addrspacecast (ptr addrspace(1) @counter to ptr), align 4, !tbaa !31
  br label %21

20:                                               ; preds = %1
  store i32 -1, ptr %8, align 4, !tbaa !31
  br label %21

21:                                               ; preds = %20, %17, %15, %10
  ret void
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite)
define dso_local ptx_kernel void @local(ptr noundef captures(none) %0, i32 noundef %1) local_unnamed_addr #0 {
  %3 = alloca [10 x i32], align 4
  call void @llvm.lifetime.start.p0(i64 40, ptr nonnull %3) #15
  %4 = load i32, ptr %0, align 4, !tbaa !31
  store i32 %4, ptr %3, align 4, !tbaa !31
  %5 = getelementptr inbounds nuw i8, ptr %0, i64 4
  %6 = load i32, ptr %5, align 4, !tbaa !31
  %7 = getelementptr inbounds nuw i8, ptr %3, i64 4
  store i32 %6, ptr %7, align 4, !tbaa !31
  %8 = getelementptr inbounds nuw i8, ptr %0, i64 8
  %9 = load i32, ptr %8, align 4, !tbaa !31
  %10 = getelementptr inbounds nuw i8, ptr %3, i64 8
  store i32 %9, ptr %10, align 4, !tbaa !31
  %11 = getelementptr inbounds nuw i8, ptr %0, i64 12
  %12 = load i32, ptr %11, align 4, !tbaa !31
  %13 = getelementptr inbounds nuw i8, ptr %3, i64 12
  store i32 %12, ptr %13, align 4, !tbaa !31
  %14 = getelementptr inbounds nuw i8, ptr %0, i64 16
  %15 = load i32, ptr %14, align 4, !tbaa !31
  %16 = getelementptr inbounds nuw i8, ptr %3, i64 16
  store i32 %15, ptr %16, align 4, !tbaa !31
  %17 = getelementptr inbounds nuw i8, ptr %0, i64 20
  %18 = load i32, ptr %17, align 4, !tbaa !31
  %19 = getelementptr inbounds nuw i8, ptr %3, i64 20
  store i32 %18, ptr %19, align 4, !tbaa !31
  %20 = getelementptr inbounds nuw i8, ptr %0, i64 24
  %21 = load i32, ptr %20, align 4, !tbaa !31
  %22 = getelementptr inbounds nuw i8, ptr %3, i64 24
  store i32 %21, ptr %22, align 4, !tbaa !31
  %23 = getelementptr inbounds nuw i8, ptr %0, i64 28
  %24 = load i32, ptr %23, align 4, !tbaa !31
  %25 = getelementptr inbounds nuw i8, ptr %3, i64 28
  store i32 %24, ptr %25, align 4, !tbaa !31
  %26 = getelementptr inbounds nuw i8, ptr %0, i64 32
  %27 = load i32, ptr %26, align 4, !tbaa !31
  %28 = getelementptr inbounds nuw i8, ptr %3, i64 32
  store i32 %27, ptr %28, align 4, !tbaa !31
  %29 = getelementptr inbounds nuw i8, ptr %0, i64 36
  %30 = load i32, ptr %29, align 4, !tbaa !31
  %31 = getelementptr inbounds nuw i8, ptr %3, i64 36
  store i32 %30, ptr %31, align 4, !tbaa !31
  %32 = sext i32 %1 to i64
  %33 = getelementptr inbounds [10 x i32], ptr %3, i64 0, i64 %32
  %34 = load i32, ptr %33, align 4, !tbaa !31
  store i32 %34, ptr %0, align 4, !tbaa !31
  call void @llvm.lifetime.end.p0(i64 40, ptr nonnull %3) #15
  ret void
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(none)
define dso_local float @helper(float noundef %0, i32 noundef %1) local_unnamed_addr #10 {
  %3 = and i32 %1, 15
  %4 = zext nneg i32 %3 to i64
  %5 = getelementptr inbounds nuw [16 x float], ptr addrspacecast (ptr addrspace(4) @coef to ptr), i64 0, i64 %4
  %6 = load float, ptr %5, align 4, !tbaa !22
  %7 = fmul contract float %0, %6
  ret float %7
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite)
define dso_local ptx_kernel void @calls(ptr noundef captures(none) %0) local_unnamed_addr #0 {
  %2 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %3 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %4 = mul i32 %2, %3
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %6 = add i32 %4, %5
  %7 = sext i32 %6 to i64
  %8 = getelementptr inbounds float, ptr %0, i64 %7
  %9 = load float, ptr %8, align 4, !tbaa !22
  %10 = tail call contract float @helper(float noundef %9, i32 noundef %6) #15
  %11 = getelementptr i8, ptr %8, i64 4
  %12 = load float, ptr %11, align 4, !tbaa !22
  %13 = tail call contract float @llvm.sqrt.f32(float %12)
  %14 = fadd contract float %10, %13
  %15 = tail call contract float @llvm.minnum.f32(float %9, float 1.000000e+00)
  %16 = fadd contract float %15, %14
  %17 = tail call contract float @llvm.fabs.f32(float %9)
  %18 = fadd contract float %17, %16
  store float %18, ptr %8, align 4, !tbaa !22
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.sqrt.f32(float) #8

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.minnum.f32(float, float) #8

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.fabs.f32(float) #8

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite)
define dso_local ptx_kernel void @gray(ptr noundef readonly captures(none) %0, ptr noundef writeonly captures(none) %1, i32 noundef %2) local_unnamed_addr #0 {
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %6 = mul i32 %4, %5
  %7 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %8 = add i32 %6, %7
  %9 = icmp slt i32 %8, %2
  br i1 %9, label %10, label %31

10:                                               ; preds = %3
  %11 = mul nsw i32 %8, 3
  %12 = sext i32 %11 to i64
  %13 = getelementptr inbounds i8, ptr %0, i64 %12
  %14 = load i8, ptr %13, align 1, !tbaa !33
  %15 = zext i8 %14 to i16
  %16 = mul nuw nsw i16 %15, 77
  %17 = getelementptr i8, ptr %13, i64 1
  %18 = load i8, ptr %17, align 1, !tbaa !33
  %19 = zext i8 %18 to i16
  %20 = mul nuw i16 %19, 150
  %21 = add nuw i16 %20, %16
  %22 = getelementptr i8, ptr %13, i64 2
  %23 = load i8, ptr %22, align 1, !tbaa !33
  %24 = zext i8 %23 to i16
  %25 = mul nuw nsw i16 %24, 29
  %26 = add nuw i16 %21, %25
  %27 = lshr i16 %26, 8
  %28 = trunc nuw i16 %27 to i8
  %29 = sext i32 %8 to i64
  %30 = getelementptr inbounds i8, ptr %1, i64 %29
  store i8 %28, ptr %30, align 1, !tbaa !33
  br label %31

31:                                               ; preds = %3, %10
  ret void
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite)
define dso_local ptx_kernel void @relu(ptr noundef captures(none) %0, ptr noundef captures(none) %1, ptr noundef captures(none) %2, ptr noundef captures(none) %3) local_unnamed_addr #0 {
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %6 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %7 = mul i32 %5, %6
  %8 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %9 = add i32 %7, %8
  %10 = sext i32 %9 to i64
  %11 = getelementptr inbounds half, ptr %0, i64 %10
  %12 = load half, ptr %11, align 2, !tbaa !49
  %13 = fcmp contract ogt half %12, 0xH0000
  %14 = select contract i1 %13, half %12, half 0xH0000
  store half %14, ptr %11, align 2, !tbaa !49
  %15 = getelementptr inbounds i16, ptr %1, i64 %10
  %16 = load i16, ptr %15, align 2, !tbaa !45
  %17 = icmp slt i16 %16, 0
  %18 = sub i16 0, %16
  %19 = mul i16 %16, 3
  %20 = select i1 %17, i16 %18, i16 %19
  store i16 %20, ptr %15, align 2, !tbaa !45
  %21 = getelementptr inbounds i8, ptr %2, i64 %10
  %22 = load i8, ptr %21, align 1, !tbaa !51, !range !53, !noundef !54
  %23 = trunc nuw i8 %22 to i1
  br i1 %23, label %28, label %24

24:                                               ; preds = %4
  %25 = getelementptr inbounds i8, ptr %3, i64 %10
  %26 = load i8, ptr %25, align 1, !tbaa !33
  %27 = icmp sgt i8 %26, 5
  br label %28

28:                                               ; preds = %24, %4
  %29 = phi i1 [ false, %4 ], [ %27, %24 ]
  %30 = zext i1 %29 to i8
  store i8 %30, ptr %21, align 1, !tbaa !51
  %31 = getelementptr inbounds i8, ptr %3, i64 %10
  %32 = load i8, ptr %31, align 1, !tbaa !33
  %33 = sdiv i8 %32, 3
  store i8 %33, ptr %31, align 1, !tbaa !33
  ret void
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite)
define dso_local ptx_kernel void @stencil(ptr noundef readonly captures(none) %0, ptr noundef writeonly captures(none) %1, i32 noundef %2) local_unnamed_addr #0 {
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %5 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %6 = mul i32 %4, %5
  %7 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %8 = add i32 %6, %7
  %9 = icmp sgt i32 %8, 0
  %10 = add nsw i32 %2, -1
  %11 = icmp slt i32 %8, %10
  %12 = select i1 %9, i1 %11, i1 false
  br i1 %12, label %13, label %27

13:                                               ; preds = %3
  %14 = zext nneg i32 %8 to i64
  %15 = getelementptr float, ptr %0, i64 %14
  %16 = getelementptr i8, ptr %15, i64 -4
  %17 = load float, ptr %16, align 4, !tbaa !22
  %18 = fmul contract float %17, 2.500000e-01
  %19 = load float, ptr %15, align 4, !tbaa !22
  %20 = fmul contract float %19, 5.000000e-01
  %21 = fadd contract float %18, %20
  %22 = getelementptr inbounds nuw i8, ptr %15, i64 4
  %23 = load float, ptr %22, align 4, !tbaa !22
  %24 = fmul contract float %23, 2.500000e-01
  %25 = fadd contract float %21, %24
  %26 = getelementptr inbounds nuw float, ptr %1, i64 %14
  store float %25, ptr %26, align 4, !tbaa !22
  br label %27

27:                                               ; preds = %13, %3
  ret void
}

; Function Attrs: mustprogress nofree noinline norecurse nosync nounwind memory(argmem: write)
define dso_local ptx_kernel void @mandel(ptr noundef writeonly captures(none) %0, i32 noundef %1) local_unnamed_addr #11 {
  %3 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %4 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  %5 = mul i32 %3, %4
  %6 = tail call noundef i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %7 = add i32 %5, %6
  %8 = sdiv i32 %7, %1
  %9 = mul i32 %8, %1
  %10 = sub i32 %7, %9
  %11 = sitofp i32 %10 to float
  %12 = fmul contract float %11, 0x3F847AE140000000
  %13 = fadd contract float %12, -2.000000e+00
  %14 = sitofp i32 %8 to float
  %15 = fmul contract float %14, 0x3F847AE140000000
  %16 = fadd contract float %15, -1.000000e+00
  br label %17

17:                                               ; preds = %35, %2
  %18 = phi float [ 0.000000e+00, %2 ], [ %37, %35 ]
  %19 = phi i32 [ 0, %2 ], [ %41, %35 ]
  %20 = phi float [ 0.000000e+00, %2 ], [ %40, %35 ]
  %21 = fmul contract float %18, %18
  %22 = fmul contract float %20, %20
  %23 = fadd contract float %22, %21
  %24 = fcmp contract olt float %23, 4.000000e+00
  br i1 %24, label %25, label %45

25:                                               ; preds = %17
  %26 = fsub contract float %21, %22
  %27 = fadd contract float %13, %26
  %28 = fmul contract float %18, 2.000000e+00
  %29 = fmul contract float %20, %28
  %30 = fadd contract float %16, %29
  %31 = fmul contract float %27, %27
  %32 = fmul contract float %30, %30
  %33 = fadd contract float %32, %31
  %34 = fcmp contract olt float %33, 4.000000e+00
  br i1 %34, label %35, label %43

35:                                               ; preds = %25
  %36 = fsub contract float %31, %32
  %37 = fadd contract float %13, %36
  %38 = fmul contract float %27, 2.000000e+00
  %39 = fmul contract float %30, %38
  %40 = fadd contract float %16, %39
  %41 = add nuw nsw i32 %19, 2
  %42 = icmp eq i32 %41, 100
  br i1 %42, label %45, label %17, !llvm.loop !55

43:                                               ; preds = %25
  %44 = or disjoint i32 %19, 1
  br label %45

45:                                               ; preds = %17, %35, %43
  %46 = phi i32 [ %44, %43 ], [ 100, %35 ], [ %19, %17 ]
  %47 = sext i32 %7 to i64
  %48 = getelementptr inbounds i32, ptr %0, i64 %47
  store i32 %46, ptr %48, align 4, !tbaa !31
  ret void
}

; Function Attrs: mustprogress noinline norecurse nounwind
define dso_local ptx_kernel void @lock(ptr noundef captures(none) %0, ptr noundef captures(none) %1) local_unnamed_addr #12 {
  br label %3

3:                                                ; preds = %3, %2
  %4 = cmpxchg ptr %0, i32 0, i32 1 seq_cst seq_cst, align 4
  %5 = extractvalue { i32, i1 } %4, 1
  br i1 %5, label %6, label %3, !llvm.loop !56

6:                                                ; preds = %3
  %7 = load i32, ptr %1, align 4, !tbaa !31
  %8 = add nsw i32 %7, 1
  store i32 %8, ptr %1, align 4, !tbaa !31
  tail call void @llvm.nvvm.membar.gl()
  %9 = atomicrmw xchg ptr %0, i32 0 seq_cst, align 4
  ret void
}

; Function Attrs: nocallback nounwind
declare void @llvm.nvvm.membar.gl() #13

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #8

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 1, 1025) i32 @llvm.nvvm.read.ptx.sreg.ntid.x() #8

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #8

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 1, -2147483648) i32 @llvm.nvvm.read.ptx.sreg.nctaid.x() #8

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 65535) i32 @llvm.nvvm.read.ptx.sreg.ctaid.y() #8

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.y() #8

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.fshl.i32(i32, i32, i32) #14

attributes #0 = { mustprogress nofree noinline norecurse nosync nounwind willreturn memory(argmem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { mustprogress nofree noinline norecurse nosync nounwind memory(argmem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #3 = { convergent mustprogress noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #4 = { convergent nocallback nounwind }
attributes #5 = { convergent mustprogress noinline norecurse nounwind memory(argmem: readwrite, inaccessiblemem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #6 = { convergent nocallback nounwind memory(inaccessiblemem: readwrite) }
attributes #7 = { mustprogress nofree noinline norecurse nosync nounwind willreturn memory(write, argmem: readwrite, inaccessiblemem: none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #8 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #9 = { mustprogress nofree noinline norecurse nosync nounwind willreturn memory(readwrite, inaccessiblemem: none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #10 = { mustprogress nofree noinline norecurse nosync nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" }
attributes #11 = { mustprogress nofree noinline norecurse nosync nounwind memory(argmem: write) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #12 = { mustprogress noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx80,+sm_80" "uniform-work-group-size"="true" }
attributes #13 = { nocallback nounwind }
attributes #14 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #15 = { nounwind }

!nvvm.annotations = !{!0, !1, !2, !3, !4, !5, !6, !7, !8, !9, !10, !11, !12, !13, !14, !15, !16, !17, !18}
!llvm.module.flags = !{!19, !20, !21}

!0 = !{ptr @saxpy}
!1 = !{ptr @gridstride}
!2 = !{ptr @reduce}
!3 = !{ptr @warpsum}
!4 = !{ptr @hist}
!5 = !{ptr @transpose}
!6 = !{ptr @matmul}
!7 = !{ptr @divs}
!8 = !{ptr @vec}
!9 = !{ptr @byval}
!10 = !{ptr @bits}
!11 = !{ptr @sw}
!12 = !{ptr @local}
!13 = !{ptr @calls}
!14 = !{ptr @gray}
!15 = !{ptr @relu}
!16 = !{ptr @stencil}
!17 = !{ptr @mandel}
!18 = !{ptr @lock}
!19 = !{i32 1, !"wchar_size", i32 4}
!20 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!21 = !{i32 7, !"frame-pointer", i32 2}
!22 = !{!23, !23, i64 0}
!23 = !{!"float", !24, i64 0}
!24 = !{!"omnipotent char", !25, i64 0}
!25 = !{!"Simple C++ TBAA"}
!26 = !{!27, !27, i64 0}
!27 = !{!"double", !24, i64 0}
!28 = distinct !{!28, !29}
!29 = !{!"llvm.loop.mustprogress"}
!30 = distinct !{!30, !29}
!31 = !{!32, !32, i64 0}
!32 = !{!"int", !24, i64 0}
!33 = !{!24, !24, i64 0}
!34 = distinct !{!34, !29, !35}
!35 = !{!"llvm.loop.unroll.disable"}
!36 = !{!37, !37, i64 0}
!37 = !{!"long", !24, i64 0}
!38 = !{!39, !32, i64 0}
!39 = !{!"_ZTS1P", !32, i64 0, !23, i64 4, !27, i64 8, !24, i64 16, !40, i64 24}
!40 = !{!"p1 float", !41, i64 0}
!41 = !{!"any pointer", !24, i64 0}
!42 = !{!39, !23, i64 4}
!43 = !{!39, !27, i64 8}
!44 = !{!39, !40, i64 24}
!45 = !{!46, !46, i64 0}
!46 = !{!"short", !24, i64 0}
!47 = !{!48, !48, i64 0}
!48 = !{!"long long", !24, i64 0}
!49 = !{!50, !50, i64 0}
!50 = !{!"_Float16", !24, i64 0}
!51 = !{!52, !52, i64 0}
!52 = !{!"bool", !24, i64 0}
!53 = !{i8 0, i8 2}
!54 = !{}
!55 = distinct !{!55, !29}
!56 = distinct !{!56, !29}
