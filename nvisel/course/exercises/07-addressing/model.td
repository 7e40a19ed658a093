def WARM : Instruction<(outs), (ins ADDR:$p), "prefetch.global.L2 \t[$p];">;
def : Pat<(int_nvvm_warm addr:$p), (WARM addr:$p)>;
