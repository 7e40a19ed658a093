; A case for each pass over machine code.
declare i32 @give()
declare void @take(ptr)

define void @remove_jumps(i32 %x, i32 %y, ptr addrspace(1) %p) {
  %c = icmp ult i32 %x, %y
  br i1 %c, label %usual, label %rare, !prof !{!"branch_weights", i32 1000, i32 1}
usual:
  store volatile i32 1, ptr addrspace(1) %p
  br label %done
rare:
  store volatile i32 2, ptr addrspace(1) %p
  br label %done
done:
  store volatile i32 3, ptr addrspace(1) %p
  ret void
}

define void @estimate_probabilities(i32 %x, i32 %y, ptr addrspace(1) %p) {
  %c = icmp ult i32 %x, %y
  br i1 %c, label %rare, label %usual, !prof !{!"branch_weights", i32 1, i32 1000}
rare:
  store volatile i32 1, ptr addrspace(1) %p
  ret void
usual:
  store volatile i32 2, ptr addrspace(1) %p
  ret void
}

define void @place_blocks(i32 %x, i32 %y, ptr addrspace(1) %p) {
  %c = icmp ult i32 %x, %y
  br i1 %c, label %rare, label %usual
rare:
  store volatile i32 1, ptr addrspace(1) %p
  unreachable
usual:
  store volatile i32 2, ptr addrspace(1) %p
  ret void
}

define void @insert_jumps(i32 %x, i32 %y, ptr addrspace(1) %p) {
  %c = icmp ult i32 %x, %y
  br i1 %c, label %yes, label %no
yes:
  store volatile i32 1, ptr addrspace(1) %p
  br label %done
no:
  store volatile i32 2, ptr addrspace(1) %p
  br label %done
done:
  store volatile i32 3, ptr addrspace(1) %p
  ret void
}

define i32 @optimise_phis(i32 %x, ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %x, %entry ], [ %a, %loop ]
  %s = load volatile i32, ptr addrspace(1) %p
  %c = icmp ult i32 %s, %a
  br i1 %c, label %loop, label %done
done:
  ret i32 %s
}

define void @free_plain_loads(i32 %x, i32 %y, ptr addrspace(1) %p) {
  %c = icmp ult i32 %x, %y
  br i1 %c, label %use, label %done
use:
  store i32 1, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

define i32 @eliminate_dead_instructions(i32 %x, i32 %y, ptr addrspace(1) %p) {
  %m = mul i32 %x, %y
  %c = icmp ult i32 %x, %y
  br i1 %c, label %side, label %done
side:
  store volatile i32 1, ptr addrspace(1) %p
  br label %done
done:
  %h = shl i32 %m, 16
  %t = trunc i32 %h to i16
  %r = zext i16 %t to i32
  ret i32 %r
}

define void @hoist_invariants(i32 %x, ptr addrspace(1) %p) {
  br label %loop
loop:
  %t = mul i32 %x, 3
  %s = load volatile i32, ptr addrspace(1) %p
  %c = icmp ult i32 %s, %t
  br i1 %c, label %loop, label %done
done:
  ret void
}

define i32 @eliminate_common_subexpressions(i32 %x, i32 %y, ptr addrspace(1) %p) {
  %a = udiv i32 %x, 8
  store volatile i32 %a, ptr addrspace(1) %p
  %c = icmp ult i32 %x, %y
  br i1 %c, label %side, label %done
side:
  store volatile i32 1, ptr addrspace(1) %p
  br label %done
done:
  %r = lshr i32 %x, 3
  ret i32 %r
}

define void @sink_instructions(i32 %x, i32 %y, ptr addrspace(1) %p) {
  %m = mul i32 %x, %y
  %c = icmp ult i32 %x, %y
  br i1 %c, label %use, label %done
use:
  store i32 %m, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

define void @merge_copies(i32 %x) {
  %m = mul i32 %x, %x
  call void asm sideeffect "use $0, $1, $2", "r,r,r"(i32 %m, i32 %m, i32 %m)
  ret void
}

define i32 @forward_parameters(ptr byval([2 x i32]) align 4 %pair) {
  %r = load i32, ptr %pair
  ret i32 %r
}

define i32 @erase_proxy_registers() {
  %r = call i32 @give()
  ret i32 %r
}

define void @drop_implicit_definitions(i32 %x) {
  call void asm sideeffect "use $0, $1", "r,r"(i32 undef, i32 %x)
  ret void
}

define i32 @eliminate_phis(i32 %x, i32 %y, ptr addrspace(1) %p) {
entry:
  %c = icmp ult i32 %x, %y
  br i1 %c, label %read, label %done
read:
  %s = load volatile i32, ptr addrspace(1) %p
  br label %done
done:
  %r = phi i32 [ %x, %entry ], [ %s, %read ]
  ret i32 %r
}

define i32 @tie_operands(i32 %x) {
  %r = call i32 asm "add.s32 $0, $0, 1", "=r,0"(i32 %x)
  ret i32 %r
}

define i32 @coalesce_registers(ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  %t = phi i32 [ 1, %entry ], [ %n, %loop ]
  %s = load volatile i32, ptr addrspace(1) %p
  %n = mul i32 %t, %s
  %c = icmp eq i32 %s, 5
  br i1 %c, label %done, label %loop
done:
  ret i32 %n
}

define void @lay_out_frame() {
  %a = alloca i32
  call void @take(ptr %a)
  ret void
}

define void @address_locals_directly(i32 %x) {
  %a = alloca i32
  store volatile i32 %x, ptr %a
  ret void
}

define i32 @merge_and_move_blocks(i32 %x, i32 %y, ptr addrspace(1) %p) {
entry:
  %c = icmp ult i32 %x, %y
  br i1 %c, label %same, label %read
same:
  %w = bitcast i32 %x to float
  br label %done
read:
  %v = load volatile float, ptr addrspace(1) %p
  br label %done
done:
  %f = phi float [ %w, %same ], [ %v, %read ]
  %r = fptosi float %f to i32
  ret i32 %r
}

define void @lower_copies(i32 %x, i32 %y, ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %y, %entry ], [ %a, %loop ]
  %s = load volatile i32, ptr addrspace(1) %p
  %c = icmp ult i32 %s, %a
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @bypass_jump_blocks(i32 %x, ptr addrspace(1) %p) {
b0:
  %v0 = load volatile i32, ptr addrspace(1) %p
  %c0 = icmp ult i32 %v0, %x
  br i1 %c0, label %b2, label %b1
b1:
  call void @llvm.sideeffect()
  br label %b3
b2:
  %v2 = load volatile i32, ptr addrspace(1) %p
  %c2 = icmp ult i32 %v2, %x
  br i1 %c2, label %b1, label %b3
b3:
  ret void
}

define void @duplicate_tails(ptr %p, i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ %n, %entry ], [ %next, %latch ]
  %v = load volatile i32, ptr %p
  %odd = icmp eq i32 %v, 0
  br i1 %odd, label %left, label %right, !prof !{!"branch_weights", i32 1, i32 3}
left:
  store volatile i32 %i, ptr %p
  br label %latch
right:
  store volatile i32 %v, ptr %p
  br label %latch
latch:
  %next = mul i32 %i, %v
  br label %head
}
