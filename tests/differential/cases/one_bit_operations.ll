; PTX has none of these for a predicate.
define ptx_kernel void @kernel(ptr %in, ptr %out, i8 %s8, i32 %s32, i64 %s64) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %source = getelementptr [64 x i8], ptr %in, i32 %thread
  %result = getelementptr [1024 x i8], ptr %out, i32 %thread
  %x = load i64, ptr %source, align 8
  %a = trunc i64 %x to i1
  %b = icmp slt i64 %x, 0
  %zeros = call i1 @llvm.ctlz.i1(i1 %a, i1 false)
  %ones = call i1 @llvm.ctpop.i1(i1 %zeros)
  %size = call i1 @llvm.abs.i1(i1 %ones, i1 false)
  %reversed = call i1 @llvm.bitreverse.i1(i1 %size)
  %product = call {i1, i1} @llvm.smul.with.overflow.i1(i1 %reversed, i1 %b)
  %overflows = extractvalue {i1, i1} %product, 1
  %byte = zext i1 %overflows to i8
  store i8 %byte, ptr %result, align 1
  ret void
}
