define i32 @toggle(i32 %which, i32 %allowed, i32 %bits) {
  %chosen = and i32 %which, %allowed
  %result = xor i32 %chosen, %bits
  ret i32 %result
}
