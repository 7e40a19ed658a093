// Calls, and the stack. A call is a scope that declares its parameters, as variables in `.param` space:
//
//   {
//     .param .b32 param0;
//     st.param.b32 [param0], %r1;
//     .param .b32 retval0;
//     call.uni (retval0), f, (param0);
//     ld.param.b32 %r2, [retval0];
//   }
//
// Lowering makes a node for each line, and glues them together so that nothing comes between.

defvar glued = [SDNPHasChain, SDNPSideEffect, SDNPInGlue, SDNPOutGlue];
class Words<int count> : SDTypeProfile<0, count, !foreach(at, !range(count), SDTCisVT<at, i32>)>;

def callseq_start : Generic<Words<2>, [SDNPHasChain, SDNPSideEffect, SDNPOutGlue]>;
def callseq_end : Generic<Words<2>, [SDNPHasChain, SDNPSideEffect, SDNPOptInGlue, SDNPOutGlue]>;
def Callseq_Start : Instruction<(outs), (ins i32imm:$id, i32imm:$next), "\\{ // callseq $id, $next",
                                [(callseq_start timm:$id, timm:$next)]>;
def Callseq_End : Instruction<(outs), (ins i32imm:$id), "\\} // callseq $id">;
def : Pat<(callseq_end timm:$id, timm), (Callseq_End timm:$id)>;

// ---- Parameters -------------------------------------------------------------------------------------

def declare_scalar : SDNode<"NVPTXISD::DeclareScalarParam", Words<2>, glued>;
def DECLARE_PARAM_scalar : Instruction<(outs), (ins i32imm:$name, i32imm:$size), ".param .b$size \t$name;">;
def : Pat<(declare_scalar externalsym:$name, imm:$size),
          (DECLARE_PARAM_scalar (named_symbol $name), imm:$size)>;

def declare_array : SDNode<"NVPTXISD::DeclareArrayParam", Words<3>, glued>;
def DECLARE_PARAM_array : Instruction<(outs), (ins i32imm:$name, i32imm:$align, i32imm:$size),
                                      ".param .align $align .b8 \t$name[$size];">;
def : Pat<(declare_array externalsym:$name, imm:$align, imm:$size),
          (DECLARE_PARAM_array (named_symbol $name), imm:$align, imm:$size)>;

// Stand-ins select the stores to parameter $a and the loads of the result, each at offset $b.
def Offset : Operand<i32, "printOffseti32imm">;

// `form` has a letter a lane, as in StoreParamV2I32_ri.
class StoreParam<ValueType type, RegisterClass registers, string form> : Instruction {
  defvar lanes = Lanes<"val", !size(form), registers>;
  defvar kinds = !foreach(at, !range(!size(form)),
                          !if(!eq(!substr(form, at, 1), "r"), registers, !cast<DAGOperand>(type # "imm")));
  let InOperandList = !con(!dag(ins, kinds, !foreach(at, !range(kinds), !getdagname(lanes.Ins, at))),
                           (ins i32imm:$a, Offset:$b));
  let AsmString = "st.param" # lanes.Vector # ".b" # type.Size # " \t[param$a$b], " # lanes.Text # ";";
  let mayStore = true;
}

defvar twoLanes = ["rr", "ri", "ir", "ii"];
defvar laneForms = [["r", "i"], twoLanes, !listflatten(!foreach(a, twoLanes, !foreach(b, twoLanes, a # b)))];

foreach type = [i8, i16, i32, i64, f32, f64] in
  foreach forms = !if(!eq(type.Size, 64), laneForms[0...1], laneForms) in {
    defvar count = !size(forms[0]);
    defvar name = !if(!eq(count, 1), "", "V" # count) # !toupper(type.LLVMName);
    defvar registers = !cast<RegisterClass>("B" # !if(!eq(type, i8), 16, type.Size));
    foreach form = forms in def StoreParam # name # "_" # form : StoreParam<type, registers, form>;

    if type.isInteger then {
      defvar names = !foreach(at, !range(count), !if(at, "dst" # !add(at, 1), "dst"));
      defvar results = "$" # !interleave(names, ", $");
      let mayLoad = true in
        def LoadParamMem # name
            : Instruction<!dag(outs, !listsplat(registers, count), names), (ins Offset:$b),
                          "ld.param" # !if(!eq(count, 1), "", ".v" # count) # ".b" # type.Size # " \t" #
                          !if(!eq(count, 1), results, "{{" # results # "}}") # ", [retval0$b];">;
    }
  }
foreach registers = [B32, B64] in
  def StoreParamI8TruncI # registers.Size # _r : StoreParam<i8, registers, "r">;

// A device function takes the address of its byval parameter.
def move_param : SDNode<"NVPTXISD::MoveParam", SDTIntUnaryOp>;
foreach type = [I32, I64] in {
  defvar name = "MOV" # type.Size # "_PARAM";
  def "" # name
      : Pure<(outs type.Kind:$dst), (ins type.Imm.Kind:$src), "mov.b" # type.Size # " \t$dst, $src;">;
  def : Pat<(move_param (type.VT externalsym:$name)), (!cast<Instruction>(name) (named_symbol $name))>;
}

// ---- The call itself --------------------------------------------------------------------------------

// (call convergent, indirect, number of results, number of parameters, callee, prototype)
def call
    : SDNode<"NVPTXISD::CALL", SDTypeProfile<0, 6, !foreach(at, [0, 1, 2, 3, 5], SDTCisVT<at, i32>)>, glued>;
def CallList : Operand<i32, "printCallOperand">;

foreach convergent = [0, 1] in {
  defvar suffix = !if(convergent, "_conv", "");
  defvar operands = (ins ADDR_base:$addr, CallList:$rets, CallList:$params);
  defvar text = "${rets:RetList} $addr, (${params:ParamList})";
  let isCall = true, isConvergent = convergent in {
    def CALL_UNI # suffix : Instruction<(outs), operands, "call.uni" # text # ";">;
    def CALL # suffix
        : Instruction<(outs), !con(operands, (ins i32imm:$proto)), "call" # text # ", prototype_$proto;",
                      [(call convergent, 1, imm:$rets, imm:$params, iPTR:$addr, imm:$proto)]>;
  }
  def : Pat<(call convergent, 0, imm:$rets, imm:$params, globaladdr:$callee, 0),
            (!cast<Instruction>("CALL_UNI" # suffix) (global_symbol $callee), imm:$rets, imm:$params)>;
}

// A call through a pointer states the callee's signature. Lowering writes it, as the name of a symbol.
def prototype : SDNode<"NVPTXISD::CallPrototype", Words<1>, glued>;
def PrototypeText : Operand<i32, "printProtoIdent">;
def CALL_PROTOTYPE
    : Instruction<(outs), (ins PrototypeText:$ident), "$ident", [(prototype texternalsym:$ident)]>;

// A result passes through a proxy, which keeps the end of the scope alive. It is erased after selection.
def proxy : SDNode<"NVPTXISD::ProxyReg", SDTypeProfile<1, 1, [SDTCisSameAs<0, 1>]>, [SDNPHasChain]>;
foreach registers = [B1, B16, B32, B64] in {
  def ProxyReg # registers
      : Pure<(outs registers:$dst), (ins registers:$src),
             "mov." # !if(!eq(registers, B1), "pred", "b" # registers.Size) # " \t$dst, $src;">;
  foreach type = !listremove(registers.RegTypes, [i1]) in  // a predicate comes back as an integer
    def : Pat<(proxy type:$value), (!cast<Instruction>("ProxyReg" # registers) $value)>;
}

// ---- Allocas of a size that is known only at run time -----------------------------------------------

defvar effect = [SDNPHasChain, SDNPSideEffect];
def alloca : SDNode<"NVPTXISD::DYNAMIC_STACKALLOC", SDTIntShiftOp, effect>;
def stacksave : SDNode<"NVPTXISD::STACKSAVE", SDTIntLeaf, effect>;
def stackrestore : SDNode<"NVPTXISD::STACKRESTORE", SDTypeProfile<0, 1, [SDTCisInt<0>]>, effect>;

foreach type = [I32, I64] in
  let Predicates = [hasSM<52>, hasPTX<73>] in {
    def DYNAMIC_STACKALLOC # type.Size
        : Plain<"alloca.u" # type.Size, [type], (alloca type:$size, Literal:$align)>;
    def STACKSAVE_ # type.Size : Plain<"stacksave.u" # type.Size, [type], (stacksave)>;
    def STACKRESTORE_ # type.Size : Plain<"stackrestore.u" # type.Size, [], (stackrestore type:$top)>;
  }
