define i32 @registers(i32 %a, i32 %b, i32 %c) {
  %masked = and i32 %a, %b
  %result = or i32 %masked, %c
  ret i32 %result
}

define i32 @low_byte(i32 %a, i32 %c) {
  %masked = and i32 %a, 255
  %result = or i32 %masked, %c
  ret i32 %result
}

define i32 @set_flag(i32 %a, i32 %b) {
  %masked = and i32 %a, %b
  %result = or i32 %masked, 4096
  ret i32 %result
}
