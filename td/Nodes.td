// The target-independent nodes that survive lowering. NVPTX's own nodes stand beside their patterns.

// ---- Leaves -----------------------------------------------------------------------------------------

def SDTOther : SDTypeProfile<1, 0, [SDTCisVT<0, OtherVT>]>;
def bb : SDNode<"ISD::BasicBlock", SDTOther, cppClass = "BasicBlockSDNode">;
def cond : SDNode<"ISD::CONDCODE", SDTOther, cppClass = "CondCodeSDNode">;

// SETOEQ is false if an operand is a NaN; SETEQ leaves that case open.
class CondCode : PatternLeaf;
def SETEQ : CondCode;
def SETOEQ : CondCode;

class SymbolNode<string opcode, string cppClass>
    : SDNode<"ISD::" # opcode, SDTypeProfile<1, 0, [SDTCisPtrTy<0>]>, [], cppClass # "SDNode">;
def globaladdr : SymbolNode<"GlobalAddress", "GlobalAddress">;
def frameindex : SymbolNode<"FrameIndex", "FrameIndex">;
def externalsym : SymbolNode<"ExternalSymbol", "ExternalSymbol">;
def texternalsym : SymbolNode<"TargetExternalSymbol", "ExternalSymbol">;

// ---- Arithmetic -------------------------------------------------------------------------------------

// A result and `count` operands, all of one type.
class Uniform<int count, SDTypeConstraint kind>
    : SDTypeProfile<1, count, [kind] # !foreach(at, !range(count), SDTCisSameAs<0, !add(at, 1)>)>;
def SDTIntUnaryOp : Uniform<1, SDTCisInt<0>>;
def SDTIntBinOp : Uniform<2, SDTCisInt<0>>;
def SDTFPUnaryOp : Uniform<1, SDTCisFP<0>>;
def SDTFPBinOp : Uniform<2, SDTCisFP<0>>;
def SDTFPTernaryOp : Uniform<3, SDTCisFP<0>>;

// A node that is named after its opcode: `add` is ISD::ADD.
class Generic<SDTypeProfile profile, list<SDNodeProperty> properties = []>
    : SDNode<"ISD::" # !toupper(NAME), profile, properties>;

foreach name = ["abs", "bswap", "bitreverse"] in def "" # name : Generic<SDTIntUnaryOp>;
foreach name = ["sub", "sdiv", "udiv", "srem", "urem"] in def "" # name : Generic<SDTIntBinOp>;
foreach name = ["add", "mul", "mulhs", "mulhu", "and", "or", "xor", "smin", "smax", "umin", "umax"] in
  def "" # name : Generic<SDTIntBinOp, [SDNPCommutative]>;

// The carry of a long sum travels as glue from each word to the next.
def addc : Generic<SDTIntBinOp, [SDNPOutGlue, SDNPCommutative]>;
def adde : Generic<SDTIntBinOp, [SDNPInGlue, SDNPOutGlue, SDNPCommutative]>;
def subc : Generic<SDTIntBinOp, [SDNPOutGlue]>;
def sube : Generic<SDTIntBinOp, [SDNPInGlue, SDNPOutGlue]>;

// A shift amount and a count of bits have a type of their own.
def SDTIntShiftOp : SDTypeProfile<1, 2, [SDTCisInt<0>, SDTCisSameAs<0, 1>, SDTCisInt<2>]>;
def SDTIntShiftDOp
    : SDTypeProfile<1, 3, [SDTCisInt<0>, SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>, SDTCisInt<3>]>;
foreach name = ["shl", "srl", "sra"] in def "" # name : Generic<SDTIntShiftOp>;
foreach name = ["fshl", "fshr"] in def "" # name : Generic<SDTIntShiftDOp>;
foreach name = ["ctlz", "ctpop"] in
  def "" # name : Generic<SDTypeProfile<1, 1, [SDTCisInt<0>, SDTCisInt<1>]>>;

foreach name = ["fneg", "fabs", "fsqrt", "fsin", "fcos", "fexp2", "flog2", "ffloor", "fceil", "ftrunc",
                "frint", "fnearbyint", "froundeven"] in
  def "" # name : Generic<SDTFPUnaryOp>;
foreach name = ["fsub", "fdiv"] in def "" # name : Generic<SDTFPBinOp>;
foreach name = ["fadd", "fmul", "fminnum", "fmaxnum", "fminimum", "fmaximum"] in
  def "" # name : Generic<SDTFPBinOp, [SDNPCommutative]>;
def fma : Generic<SDTFPTernaryOp, [SDNPCommutative]>;

def setcc : Generic<SDTypeProfile<1, 3, [SDTCisInt<0>, SDTCisSameAs<1, 2>, SDTCisVT<3, OtherVT>]>>;
def select : Generic<SDTypeProfile<1, 3, [SDTCisInt<1>, SDTCisSameAs<0, 2>, SDTCisSameAs<0, 3>]>>;

def not : PatFrag<(ops node:$a), (xor node:$a, -1)>;
def ineg : PatFrag<(ops node:$a), (sub 0, node:$a)>;

// ---- Conversions and vectors ------------------------------------------------------------------------

class Conversion<string opcode, list<SDTypeConstraint> rules>
    : SDNode<"ISD::" # opcode, SDTypeProfile<1, 1, rules>>;
defvar integers = [SDTCisInt<0>, SDTCisInt<1>];
defvar floats = [SDTCisFP<0>, SDTCisFP<1>];

def sext : Conversion<"SIGN_EXTEND", integers>;
def zext : Conversion<"ZERO_EXTEND", integers>;
def anyext : Conversion<"ANY_EXTEND", integers>;
def trunc : Conversion<"TRUNCATE", integers>;
def fpextend : Conversion<"FP_EXTEND", floats>;
def fpround : Conversion<"FP_ROUND", floats>;
def addrspacecast : Conversion<"ADDRSPACECAST", integers>;
def bitconvert : Conversion<"BITCAST", []>;
foreach name = ["sint", "uint"] in {
  def name # "_to_fp" : Generic<SDTypeProfile<1, 1, [SDTCisFP<0>, SDTCisInt<1>]>>;
  def "fp_to_" # name : Generic<SDTypeProfile<1, 1, [SDTCisInt<0>, SDTCisFP<1>]>>;
}

// (sext_inreg value, type) copies the sign bit of the narrower `type` into the rest of the value.
def sext_inreg : SDNode<"ISD::SIGN_EXTEND_INREG",
                        SDTypeProfile<1, 2, [SDTCisInt<0>, SDTCisSameAs<0, 1>, SDTCisVT<2, OtherVT>]>>;

def build_vector : Generic<SDTypeProfile<1, -1>>;
def scalar_to_vector : Generic<SDTypeProfile<1, 1>>;
def extractelt
    : SDNode<"ISD::EXTRACT_VECTOR_ELT", SDTypeProfile<1, 2, [SDTCisEltOfVec<0, 1>, SDTCisPtrTy<2>]>>;

// ---- Nodes with a chain -----------------------------------------------------------------------------

// What a load, a store or a fence is like (its space, width and ordering) is in its memory operand.
def load : Generic<SDTypeProfile<1, 1, [SDTCisPtrTy<1>]>, [SDNPHasChain, SDNPMayLoad, SDNPMemOperand]>;
def store : Generic<SDTypeProfile<0, 2, [SDTCisPtrTy<1>]>, [SDNPHasChain, SDNPMayStore, SDNPMemOperand]>;
def atomic_fence : Generic<SDTypeProfile<0, 0>, [SDNPHasChain, SDNPSideEffect]>;

// An address and `values` operands; the result is what memory held before.
class AtomicNode<int values>
    : Generic<SDTypeProfile<1, !add(values, 1),
                            [SDTCisPtrTy<1>] # !foreach(at, !range(values), SDTCisSameAs<0, !add(at, 2)>)>,
              [SDNPHasChain, SDNPMayLoad, SDNPMayStore, SDNPMemOperand]>;
foreach name = ["add", "fadd", "and", "or", "xor", "min", "max", "umin", "umax", "uinc_wrap", "udec_wrap"] in
  def atomic_load_ # name : AtomicNode<1>;
def atomic_swap : AtomicNode<1>;
def atomic_cmp_swap : AtomicNode<2>;

def SDTNone : SDTypeProfile<0, 0>;
def br : Generic<SDTypeProfile<0, 1, [SDTCisVT<0, OtherVT>]>, [SDNPHasChain]>;
def brcond : Generic<SDTypeProfile<0, 2, [SDTCisInt<0>, SDTCisVT<1, OtherVT>]>, [SDNPHasChain]>;
foreach name = ["trap", "debugtrap"] in def "" # name : Generic<SDTNone, [SDNPHasChain, SDNPSideEffect]>;
foreach name = ["readcyclecounter", "readsteadycounter"] in
  def "" # name : Generic<SDTIntLeaf, [SDNPHasChain, SDNPSideEffect]>;

// A call of an intrinsic is one of these, with the intrinsic's id as its first operand.
def intrinsic_wo_chain : Generic<SDTypeProfile<1, -1, [SDTCisPtrTy<1>]>>;
def intrinsic_w_chain : Generic<SDTypeProfile<1, -1, [SDTCisPtrTy<1>]>, [SDNPHasChain]>;
def intrinsic_void : Generic<SDTypeProfile<0, -1, [SDTCisPtrTy<0>]>, [SDNPHasChain]>;
