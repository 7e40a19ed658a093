; Flags: -O3

define i32 @forward_loads(ptr noalias %p, ptr noalias %q, i32 %a, i1 %c) {
entry:
  store i32 %a, ptr %p
  br i1 %c, label %other, label %join
other:
  store i32 0, ptr %q
  br label %join
join:
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @equal_values(i32 %a, i32 %b, ptr %p) {
entry:
  %n = load volatile i32, ptr %p
  %same = icmp eq i32 %n, %a
  br i1 %same, label %yes, label %join
yes:
  store volatile i32 %n, ptr %p
  br label %join
join:
  ret i32 %n
}
