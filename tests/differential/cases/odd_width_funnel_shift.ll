; The amount is a constant, so its remainder by 65 needs no 128-bit division.
define ptx_kernel void @kernel(ptr %in, ptr %out, i8 %s8, i32 %s32, i64 %s64) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %source = getelementptr [64 x i8], ptr %in, i32 %thread
  %result = getelementptr [1024 x i8], ptr %out, i32 %thread
  %x = load i64, ptr %source, align 8
  %wide = sext i64 %x to i65
  %rotated = call i65 @llvm.fshl.i65(i65 %wide, i65 %wide, i65 133)
  %low = trunc i65 %rotated to i64
  store i64 %low, ptr %result, align 8
  ret void
}
