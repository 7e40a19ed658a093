; LLVM 21's patterns give the inverse.
define ptx_kernel void @kernel(ptr %in, ptr %out, i8 %s8, i32 %s32, i64 %s64) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %source = getelementptr [64 x i8], ptr %in, i32 %thread
  %result = getelementptr [1024 x i8], ptr %out, i32 %thread
  %x = load i64, ptr %source, align 8
  %bit = and i64 %x, 1
  %real = uitofp i64 %bit to float
  %back = fptoui float %real to i1
  %byte = zext i1 %back to i8
  store i8 %byte, ptr %result, align 1
  ret void
}
