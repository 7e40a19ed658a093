define i32 @vote(i32 %a, i32 %b, i32 %c) {
  %both = and i32 %a, %b
  %either = or i32 %a, %b
  %seconded = and i32 %c, %either
  %result = or i32 %both, %seconded
  ret i32 %result
}

define i32 @total_error(i32 %a, i32 %b, i32 %sum) {
  %high = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %low = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %error = sub i32 %high, %low
  %result = add i32 %error, %sum
  ret i32 %result
}

define i32 @unused(i32 %a, i32 %b, i32 %c) {
  %two = or i32 %a, %b
  %three = or i32 %two, %c
  %result = xor i32 %three, -1
  ret i32 %result
}
