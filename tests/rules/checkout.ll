; Cases whose instructions only a checkout has.
@image = internal addrspace(1) global i64 0

define i32 @replace_image_handles() {
  %h = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @image)
  %r = call i32 @llvm.nvvm.txq.width(i64 %h)
  ret i32 %r
}

!nvvm.annotations = !{!0}
!0 = !{ptr addrspace(1) @image, !"texture", i32 1}
