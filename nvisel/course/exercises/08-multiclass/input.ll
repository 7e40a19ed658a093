define void @u16(i16 %a, i16 %b, ptr %out) {
  %high = call i16 @llvm.umax.i16(i16 %a, i16 %b)
  %low = call i16 @llvm.umin.i16(i16 %a, i16 %b)
  %distance = sub i16 %high, %low
  store i16 %distance, ptr %out
  ret void
}

define void @u32(i32 %a, i32 %b, ptr %out) {
  %high = call i32 @llvm.umax.i32(i32 %a, i32 %b)
  %low = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  %distance = sub i32 %high, %low
  store i32 %distance, ptr %out
  ret void
}

define void @u64(i64 %a, i64 %b, ptr %out) {
  %high = call i64 @llvm.umax.i64(i64 %a, i64 %b)
  %low = call i64 @llvm.umin.i64(i64 %a, i64 %b)
  %distance = sub i64 %high, %low
  store i64 %distance, ptr %out
  ret void
}

define void @s16(i16 %a, i16 %b, ptr %out) {
  %high = call i16 @llvm.smax.i16(i16 %a, i16 %b)
  %low = call i16 @llvm.smin.i16(i16 %a, i16 %b)
  %distance = sub i16 %high, %low
  store i16 %distance, ptr %out
  ret void
}

define void @s32(i32 %a, i32 %b, ptr %out) {
  %high = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %low = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %distance = sub i32 %high, %low
  store i32 %distance, ptr %out
  ret void
}

define void @s64(i64 %a, i64 %b, ptr %out) {
  %high = call i64 @llvm.smax.i64(i64 %a, i64 %b)
  %low = call i64 @llvm.smin.i64(i64 %a, i64 %b)
  %distance = sub i64 %high, %low
  store i64 %distance, ptr %out
  ret void
}
