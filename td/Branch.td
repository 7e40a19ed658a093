// Branches, jump tables, and the ways out of a function.

def brtarget : Operand<OtherVT>;
def Block : Arg<brtarget, bb, OtherVT>;

// Any instruction can be guarded by `@predicate`; selection guards only branches.
let isTerminator = true, isBranch = true in {
  def CBranch : Instruction<(outs), (ins B1:$a, brtarget:$target), "@$a bra \t$target;",
                            [(brcond i1:$a, bb:$target)]>;
  def CBranchOther : Instruction<(outs), (ins B1:$a, brtarget:$target), "@!$a bra \t$target;">;

  // `.uni` promises that the whole warp goes the same way.
  let isBarrier = true in def GOTO : Plain<"bra.uni", [], (br Block:$target)>;
}

def ret : SDNode<"NVPTXISD::RET_GLUE", SDTNone, [SDNPHasChain, SDNPOptInGlue]>;
let isTerminator = true, isReturn = true, isBarrier = true in def Return : Plain<"ret", [], (ret)>;

def int_nvvm_exit : Intrinsic<[], [], [IntrConvergent, IntrInaccessibleMemOnly, IntrNoReturn]>;
def INT_EXIT : Plain<"exit", [], (int_nvvm_exit)>;

def debugtrapinst : Plain<"brkpt", [], (debugtrap)>;
def trapinst : Plain<"trap", [], (trap)>, Requires<[Not<hasPTXASUnreachableBug>]>;
def trapexitinst : Plain<"trap; exit", [], (trap)>, Requires<[hasPTXASUnreachableBug]>;

// ---- Jump tables ------------------------------------------------------------------------------------

// A table is a list of labels within the code, so it is printed a piece at a time by nodes glued in a
// row: its name, each label but the last, and the last label with the jump.
class TablePiece<string name, list<ValueType> operands, list<SDNodeProperty> glue>
    : SDNode<"NVPTXISD::Brx" # name,
             SDTypeProfile<0, !size(operands), !foreach(at, !range(operands), SDTCisVT<at, operands[at]>)>,
             [SDNPHasChain, SDNPSideEffect] # glue>;
def table_start : TablePiece<"Start", [i32], [SDNPOutGlue]>;
def table_item : TablePiece<"Item", [OtherVT], [SDNPInGlue, SDNPOutGlue]>;
def table_end : TablePiece<"End", [OtherVT, i32, i32], [SDNPInGlue]>;

let isTerminator = true, isBranch = true, isIndirectBranch = true, isNotDuplicable = true in {
  def BRX_START
      : Instruction<(outs), (ins i32imm:$id), "$$L_brx_$id: .branchtargets", [(table_start imm:$id)]>;
  def BRX_ITEM : Instruction<(outs), (ins brtarget:$target), "\t$target,", [(table_item bb:$target)]>;
  let isBarrier = true in
    def BRX_END : Instruction<(outs), (ins brtarget:$target, B32:$index, i32imm:$id),
                              "\t$target;\n\tbrx.idx \t$index, $$L_brx_$id;",
                              [(table_end bb:$target, i32:$index, imm:$id)]>;
}
