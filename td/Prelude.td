// The classes that nvisel reads. Their names and fields are LLVM's, so a pattern written here can be
// carried to LLVM; of LLVM's many fields, only those that bear on selection are kept.

// Anything that can stand in a pattern where an operand is expected.
class PatternLeaf;

// ---- Value types ------------------------------------------------------------------------------------

class ValueType<int size = 0> : PatternLeaf {
  string LLVMName = NAME;
  int Size = size;
  int nElem = 1;
  ValueType ElementType = ?;
  bit isInteger = false;
  bit isFP = false;
  bit isVector = false;
  bit isOverloaded = false;
}

class VectorOf<int lanes, ValueType element> : ValueType<!mul(lanes, element.Size)> {
  let isVector = true;
  let nElem = lanes;
  let ElementType = element;
  let isInteger = element.isInteger;
  let isFP = element.isFP;
}

let isInteger = true in
  foreach width = [1, 8, 16, 32, 64, 128] in def "i" # width : ValueType<width>;

let isFP = true in {
  foreach width = [16, 32, 64] in def "f" # width : ValueType<width>;
  def bf16 : ValueType<16>;
}

// The vectors that fit one register.
def v4i8 : VectorOf<4, i8>;
foreach element = [i16, f16, bf16, f32] in def "v2" # element : VectorOf<2, element>;

def OtherVT : ValueType { let LLVMName = "Other"; }  // a block, a condition code or a type
def iPTR : ValueType;                                // a pointer, whatever its width
def isVoid : ValueType;
def MetadataVT : ValueType;

// Wild cards: anything, or any integer, float, vector or pointer.
let isOverloaded = true in
  foreach name = ["Any", "iAny", "fAny", "vAny", "pAny"] in def "" # name : ValueType;

// ---- Processors -------------------------------------------------------------------------------------

// Turning a feature on raises the subtarget's `member` to `value`.
class SubtargetFeature<string name, string member, string value> {
  string Name = name;
  string FieldName = member;
  string Value = value;
  list<SubtargetFeature> Implies = [];
}

class Processor<string name, list<SubtargetFeature> features> {
  string Name = name;
  list<SubtargetFeature> Features = features;
}

// A C++ condition on the target and the options. nvisel interprets it; nothing is compiled.
class Predicate<string condition> { string CondString = condition; }

class Requires<list<Predicate> all> { list<Predicate> Predicates = all; }

// ---- Operands and instructions ----------------------------------------------------------------------

def ins;
def outs;
def ops;
def set;
def node;
def srcvalue;  // (i64 srcvalue) matches any i64, and drops it

class DAGOperand;

class Register<string name> { string AsmName = name; }

class RegisterClass<list<ValueType> types> : DAGOperand, PatternLeaf {
  list<ValueType> RegTypes = types;
  int Size = types[0].Size;
}

// An operand that is not simply a register, and the printer that spells it.
class Operand<ValueType type, string printer = "printOperand"> : DAGOperand {
  ValueType Type = type;
  string PrintMethod = printer;
  dag MIOperandInfo = (ops);  // its parts, if it has several
}

// An operand that a pattern may leave out.
class OperandWithDefaultOps<ValueType type, dag default> : Operand<type> { dag DefaultOps = default; }

class Instruction<dag results = (outs), dag operands = (ins), string text = "", list<dag> pattern = []> {
  dag OutOperandList = results;
  dag InOperandList = operands;
  string AsmString = text;  // `$name` prints an operand, and outermost braces are doubled
  list<dag> Pattern = pattern;
  list<Predicate> Predicates = [];
  int AddedComplexity = 0;

  // Left unset, these follow from the patterns; with no pattern, side effects are assumed.
  bit mayLoad = ?;
  bit mayStore = ?;
  bit hasSideEffects = ?;

  bit isConvergent = false;
  bit isAsCheapAsAMove = false;
  bit isCall = false;
  bit isReturn = false;
  bit isBranch = false;
  bit isIndirectBranch = false;
  bit isTerminator = false;
  bit isBarrier = false;  // control never falls through it
  bit isNotDuplicable = false;
}

// ---- Nodes ------------------------------------------------------------------------------------------

// A constraint numbers a node's results first, then its operands.
class SDTypeConstraint<int at> { int OperandNum = at; }
class SDTCisInt<int at> : SDTypeConstraint<at>;
class SDTCisFP<int at> : SDTypeConstraint<at>;
class SDTCisVec<int at> : SDTypeConstraint<at>;
class SDTCisPtrTy<int at> : SDTypeConstraint<at>;
class SDTCisVT<int at, ValueType type> : SDTypeConstraint<at> { ValueType VT = type; }
class SDTCisSameAs<int at, int other> : SDTypeConstraint<at> { int OtherOperandNum = other; }
class SDTCisEltOfVec<int at, int vector> : SDTypeConstraint<at> { int OtherOpNum = vector; }
class SDTCisOpSmallerThanOp<int at, int wider> : SDTypeConstraint<at> { int BigOperandNum = wider; }

// An operand count of -1 allows any number.
class SDTypeProfile<int results, int operands, list<SDTypeConstraint> rules = []> {
  int NumResults = results;
  int NumOperands = operands;
  list<SDTypeConstraint> Constraints = rules;
}

class SDNodeProperty;
foreach name = ["Commutative", "Associative", "HasChain", "InGlue", "OptInGlue", "OutGlue", "MayLoad",
                "MayStore", "SideEffect", "MemOperand"] in
  def SDNP # name : SDNodeProperty;

class SDPatternOperator : PatternLeaf { list<SDNodeProperty> Properties = []; }

class SDNode<string opcode, SDTypeProfile profile, list<SDNodeProperty> properties = [],
             string cppClass = "SDNode"> : SDPatternOperator {
  string Opcode = opcode;
  string SDClass = cppClass;
  SDTypeProfile TypeProfile = profile;
  let Properties = properties;
}

// `imm` is an ordinary constant. `timm` is one that must stay a constant, as an ImmArg does.
def SDTIntLeaf : SDTypeProfile<1, 0, [SDTCisInt<0>]>;
def imm : SDNode<"ISD::Constant", SDTIntLeaf, cppClass = "ConstantSDNode">;
def timm : SDNode<"ISD::TargetConstant", SDTIntLeaf, cppClass = "ConstantSDNode">;
def fpimm : SDNode<"ISD::ConstantFP", SDTypeProfile<1, 0, [SDTCisFP<0>]>, cppClass = "ConstantFPSDNode">;

// ---- Patterns ---------------------------------------------------------------------------------------

// C++ that makes an instruction's operand out of the matched node `N`.
class SDNodeXForm<SDNode input, code body> {
  SDNode Opcode = input;
  code XFormFunction = body;
}
def NOOP_SDNodeXForm : SDNodeXForm<imm, "">;

// A named piece of pattern, with alternatives and a C++ condition on its root `N`.
class PatFrags<dag parameters, list<dag> trees, code condition = "",
               SDNodeXForm transform = NOOP_SDNodeXForm> : SDPatternOperator {
  dag Operands = parameters;
  list<dag> Fragments = trees;
  code PredicateCode = condition;
  code ImmediateCode = "";
  SDNodeXForm OperandTransform = transform;
}
class PatFrag<dag parameters, dag tree, code condition = "", SDNodeXForm transform = NOOP_SDNodeXForm>
    : PatFrags<parameters, [tree], condition, transform>;
class PatLeaf<dag tree, code condition = "", SDNodeXForm transform = NOOP_SDNodeXForm>
    : PatFrag<(ops), tree, condition, transform>;

// A constant whose value `Imm` meets a C++ condition.
class ImmLeaf<ValueType type, code condition, SDNodeXForm transform = NOOP_SDNodeXForm, SDNode kind = imm>
    : PatFrag<(ops), (type kind), "", transform> {
  let ImmediateCode = condition;
  bit IsAPInt = false;
  bit IsAPFloat = false;
}
class TImmLeaf<ValueType type, code condition> : ImmLeaf<type, condition, kind = timm>;
class FPImmLeaf<ValueType type, code condition> : ImmLeaf<type, condition, kind = fpimm> {
  let IsAPFloat = true;
}

// A match that C++ makes, yielding `count` operands.
class ComplexPattern<ValueType type, int count, string function> : PatternLeaf {
  ValueType Ty = type;
  int NumOperands = count;
  string SelectFunc = function;
  list<SDNode> RootNodes = [];
  list<SDNodeProperty> Properties = [];
  int Complexity = -1;  // worked out from the count
}

// Of the patterns that match a node, the largest wins; AddedComplexity counts towards its size.
class Pattern<dag source, list<dag> results> {
  dag PatternToMatch = source;
  list<dag> ResultInstrs = results;
  list<Predicate> Predicates = [];
  int AddedComplexity = 0;
}
class Pat<dag source, dag result> : Pattern<source, [result]>;

// ---- Intrinsics -------------------------------------------------------------------------------------

class LLVMType<ValueType type> { ValueType VT = type; }
class LLVMQualPointerType<int space> : LLVMType<iPTR> { int AddressSpace = space; }

// An overloaded type. They are numbered from 0 in a signature, results first, for the classes below.
class LLVMAnyType<ValueType type> : LLVMType<type>;
class LLVMMatchType<int overload> : LLVMType<OtherVT> { int Number = overload; }
class LLVMVectorElementType<int overload> : LLVMMatchType<overload>;
class LLVMScalarOrSameVectorWidth<int overload, LLVMType element> : LLVMMatchType<overload> {
  LLVMType Element = element;
}

foreach type = [i1, i8, i16, i32, i64, v2f16, v2bf16] in def "llvm_" # type # "_ty" : LLVMType<type>;
foreach row = [["half", "f16"], ["bfloat", "bf16"], ["float", "f32"], ["double", "f64"],
               ["metadata", "MetadataVT"]] in
  def "llvm_" # row[0] # "_ty" : LLVMType<!cast<ValueType>(row[1])>;

// llvm_any_ty, llvm_anyint_ty and so on.
foreach row = [["", "Any"], ["int", "iAny"], ["float", "fAny"], ["vector", "vAny"], ["ptr", "pAny"]] in
  def "llvm_any" # row[0] # "_ty" : LLVMAnyType<!cast<ValueType>(row[1])>;

def llvm_ptr_ty : LLVMQualPointerType<0>;  // generic: into any of the spaces below but tensor memory
def llvm_global_ptr_ty : LLVMQualPointerType<1>;
def llvm_shared_ptr_ty : LLVMQualPointerType<3>;  // this block's
def llvm_tmem_ptr_ty : LLVMQualPointerType<6>;    // tensor memory
def llvm_shared_cluster_ptr_ty : LLVMQualPointerType<7>;  // any block's in the cluster

// Without IntrNoMem an intrinsic may touch memory, and its node is ordered by a chain.
class IntrinsicProperty;
foreach name = ["NoMem", "ReadMem", "WriteMem", "ArgMemOnly", "InaccessibleMemOnly",
                "InaccessibleMemOrArgMemOnly", "HasSideEffects", "Convergent", "NoReturn",
                "Speculatable"] in
  def Intr # name : IntrinsicProperty;
def Commutative : IntrinsicProperty;

class AttrIndex<int position> { int Value = position; }
class ArgIndex<int argument> : AttrIndex<!add(1, argument)>;
def RetIndex : AttrIndex<0>;

// The argument must be a constant.
class ImmArg<ArgIndex which> : IntrinsicProperty { int ArgNo = which.Value; }

// The value is at least `lowest` and less than `limit`.
class Range<AttrIndex which, int lowest, int limit> : IntrinsicProperty {
  int ArgNo = which.Value;
  int Lower = lowest;
  int Upper = limit;
}

// `int_a_b` is called `llvm.a.b` in IR, unless `name` says otherwise.
class Intrinsic<list<LLVMType> results, list<LLVMType> parameters = [],
                list<IntrinsicProperty> properties = [], string name = ""> : SDPatternOperator {
  string LLVMName = name;
  list<LLVMType> RetTypes = results;
  list<LLVMType> ParamTypes = parameters;
  list<IntrinsicProperty> IntrProperties = properties;
}

// A function of its arguments alone.
class PureIntrinsic<list<LLVMType> results, list<LLVMType> parameters = [],
                    list<IntrinsicProperty> properties = [], string name = "">
    : Intrinsic<results, parameters, [IntrNoMem, IntrSpeculatable] # properties, name>;
