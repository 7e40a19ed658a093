; Calls, symbols and the stack, with 64-bit and 32-bit pointers.
;
; RUN: llc < %s -mcpu=sm_80 -mattr=+ptx78 | FileCheck %s --check-prefix=PTX -DN=64
; RUN: llc < %s -mcpu=sm_80 -mattr=+ptx78 -mtriple=nvptx | FileCheck %s --check-prefix=PTX -DN=32
; RUN: llc < %s -mcpu=sm_80 -mattr=+ptx78 -stop-after=finalize-isel | FileCheck %s --check-prefix=OPCODE

%Point = type { i32, i32 }
@counter = addrspace(1) global i32 0

declare i32 @combine(i32, %Point)
declare void @together() convergent
declare void @look_at(ptr)
declare { i1 } @is_ready()

; PTX-LABEL: direct(
; PTX:       { // callseq 0, 0
; PTX:       .param .b32 param0;
; PTX:       st.param.b32 [param0], 7;
; PTX:       .param .align 4 .b8 param1[8];
; PTX:       st.param.b32 [param1], 1;
; PTX:       st.param.b32 [param1+4], 2;
; PTX:       .param .b32 retval0;
; PTX-NEXT:  call.uni (retval0), combine, (param0, param1);
; PTX-NEXT:  ld.param.b32 [[RESULT:%r[0-9]+]], [retval0];
; PTX-NEXT:  } // callseq 0
; PTX:       call.uni together, ();
; PTX:       st.param.b32 [func_retval0], [[RESULT]];
; OPCODE-LABEL: name: direct
; OPCODE:       Callseq_Start
; OPCODE:       DECLARE_PARAM_scalar
; OPCODE:       StoreParamI32_i
; OPCODE:       DECLARE_PARAM_array
; OPCODE:       CALL_UNI @combine
; OPCODE:       LoadParamMemI32
; OPCODE:       Callseq_End
; OPCODE:       ProxyRegB32
; OPCODE:       CALL_UNI_conv @together
define i32 @direct() {
  %result = call i32 @combine(i32 7, %Point { i32 1, i32 2 })
  call void @together()
  ret i32 %result
}

; PTX-LABEL: indirect(
; PTX:       ld.param.b[[N]] [[CALLEE:%[a-z]+[0-9]+]], [indirect_param_0];
; PTX:       prototype_2 : .callprototype ()_ ();
; PTX-NEXT:  call [[CALLEE]], (), prototype_2;
; PTX:       call [[CALLEE]], (), prototype_3;
; OPCODE-LABEL: name: indirect
; OPCODE:       CALL_PROTOTYPE
; OPCODE:       CALL %
; OPCODE:       CALL_conv %
define void @indirect(ptr %callee) {
  call void %callee()
  call void %callee() convergent
  ret void
}

; PTX-LABEL: predicate_result(
; PTX:       call.uni (retval0), is_ready, ();
; PTX:       selp.b32 {{%r[0-9]+}}, 3, 8, {{%p[0-9]+}};
define i32 @predicate_result() {
  %result = call { i1 } @is_ready()
  %ready = extractvalue { i1 } %result, 0
  %choice = select i1 %ready, i32 3, i32 8
  ret i32 %choice
}

; PTX-LABEL: global_address(
; PTX:       mov.b[[N]] {{%[a-z]+[0-9]+}}, counter;
define ptr addrspace(1) @global_address() {
  ret ptr addrspace(1) @counter
}

; PTX-LABEL: local_address(
; PTX:       mov.b[[N]] %SPL, __local_depot{{[0-9]+}};
; PTX:       add.u[[N]] {{%[a-z]+[0-9]+}}, %SP, 0;
; OPCODE-LABEL: name: local_address
; OPCODE:       LEA_ADDRi64
define void @local_address() {
  %slot = alloca i32
  call void @look_at(ptr %slot)
  ret void
}

; PTX-LABEL: by_value(
; PTX:       mov.b[[N]] {{%[a-z]+[0-9]+}}, by_value_param_0;
; OPCODE-LABEL: name: by_value
; OPCODE:       MOV64_PARAM
define void @by_value(ptr byval(%Point) %point) {
  call void @look_at(ptr %point)
  ret void
}

; PTX-LABEL: grid_constant(
; PTX:       mov.b[[N]] [[PARAMETER:%[a-z]+[0-9]+]], grid_constant_param_0;
; PTX:       cvta.param.u[[N]] {{%[a-z]+[0-9]+}}, [[PARAMETER]];
define ptx_kernel void @grid_constant(ptr byval(%Point) %point) {
  call void @look_at(ptr %point)
  ret void
}

; PTX-LABEL: growing_stack(
; PTX:       stacksave.u[[N]] {{%[a-z]+[0-9]+}};
; PTX:       alloca.u[[N]] {{%[a-z]+[0-9]+}}, {{%[a-z]+[0-9]+}}, 16;
; PTX:       stackrestore.u[[N]] {{%[a-z]+[0-9]+}};
; OPCODE-LABEL: name: growing_stack
; OPCODE:       STACKSAVE_64
; OPCODE:       DYNAMIC_STACKALLOC64
; OPCODE:       STACKRESTORE_64
define void @growing_stack(i32 %count) {
  %top = call ptr @llvm.stacksave.p0()
  %array = alloca i8, i32 %count, align 16
  call void @look_at(ptr %array)
  call void @llvm.stackrestore.p0(ptr %top)
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr @grid_constant, !"grid_constant", !1}
!1 = !{i32 1}
