; Flags: -nvptx-fma-level=1

define float @contract_by_fma_level(float %x, float %y, float %z) {
  %p = fmul float %x, %y
  %r = fadd float %p, %z
  ret float %r
}
