; Branches, phis, jump tables and the ways out of a function.
;
; RUN: llc < %s -mcpu=sm_80 -mattr=+ptx83 | FileCheck %s --check-prefixes=PTX,NEW
; RUN: llc < %s -mcpu=sm_80 -mattr=+ptx82 | FileCheck %s --check-prefixes=PTX,OLD
; RUN: llc < %s -mcpu=sm_80 -mattr=+ptx83 -stop-after=finalize-isel | FileCheck %s --check-prefix=OPCODE

; PTX-LABEL: count_up(
; PTX:       mov.b32 {{%r[0-9]+}}, 0;
; PTX:       [[LOOP:\$L__BB0_[0-9]+]]:
; PTX:       setp.lt.u32 [[AGAIN:%p[0-9]+]],
; PTX-NEXT:  @[[AGAIN]] bra [[LOOP]];
; PTX:       ret;
; OPCODE-LABEL: name: count_up
; OPCODE:       PHI
; OPCODE:       CBranch
; OPCODE:       GOTO
; OPCODE:       Return
define void @count_up(ptr %out, i32 %limit) {
entry:
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %index, ptr %out
  %next = add i32 %index, 1
  %again = icmp ult i32 %next, %limit
  br i1 %again, label %loop, label %done
done:
  ret void
}

; PTX-LABEL: table(
; PTX:       $L_brx_0: .branchtargets
; PTX-NEXT:  $L__BB1_{{[0-9]}},
; PTX-NEXT:  $L__BB1_{{[0-9]}},
; PTX-NEXT:  $L__BB1_{{[0-9]}},
; PTX-NEXT:  $L__BB1_{{[0-9]}};
; PTX-NEXT:  brx.idx {{%r[0-9]+}}, $L_brx_0;
; OPCODE-LABEL: name: table
; OPCODE:       BRX_START
; OPCODE:       BRX_ITEM
; OPCODE:       BRX_END
define void @table(ptr %out, i32 %which) {
  switch i32 %which, label %done [
    i32 0, label %north
    i32 1, label %east
    i32 2, label %south
    i32 3, label %west
  ]
north:
  store i8 10, ptr %out
  br label %done
east:
  store i16 20, ptr %out
  br label %done
south:
  store i32 30, ptr %out
  br label %done
west:
  store i64 40, ptr %out
  br label %done
done:
  ret void
}

; PTX-LABEL: stop(
; PTX:       brkpt;
; NEW-NEXT:  trap;{{$}}
; OLD-NEXT:  trap; exit;
; OPCODE-LABEL: name: stop
; OPCODE:       debugtrapinst
; OPCODE-NEXT:  trapinst
define void @stop() {
  call void @llvm.debugtrap()
  call void @llvm.trap()
  ret void
}

; PTX-LABEL: leave(
; PTX:       exit;
; OPCODE-LABEL: name: leave
; OPCODE:       INT_EXIT
define void @leave() {
  call void @llvm.nvvm.exit()
  ret void
}
