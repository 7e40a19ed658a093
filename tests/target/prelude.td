// As little of LLVM's vocabulary as the tests of patterns and of the linter need.
class ValueType;
foreach name = ["i1", "i8", "i16", "i32", "i64", "f32", "v2i16", "iPTR", "pAny", "iAny"] in
  def name : ValueType;

class SDPatternOperator;
def set; def ops; def ins; def outs; def node; def srcvalue;
def null_frag : SDPatternOperator;

class SDTypeConstraint<int n> { int OperandNum = n; }
class SDTCisInt<int n> : SDTypeConstraint<n>;
class SDTCisPtrTy<int n> : SDTypeConstraint<n>;
class SDTCisSameAs<int n, int m> : SDTypeConstraint<n> { int OtherOperandNum = m; }
class SDTCisOpSmallerThanOp<int n, int m> : SDTypeConstraint<n> { int BigOperandNum = m; }
class SDTypeProfile<int results, int operands, list<SDTypeConstraint> constraints> {
  int NumResults = results;
  int NumOperands = operands;
  list<SDTypeConstraint> Constraints = constraints;
}
class SDNodeProperty;
foreach name = ["Commutative", "Associative", "HasChain", "MayLoad", "MayStore"] in
  def SDNP#name : SDNodeProperty;
class SDNode<string opcode, SDTypeProfile profile, list<SDNodeProperty> properties = []> : SDPatternOperator {
  string Opcode = opcode;
  SDTypeProfile TypeProfile = profile;
  list<SDNodeProperty> Properties = properties;
}
def Leaf : SDTypeProfile<1, 0, [SDTCisInt<0>]>;
def Binary : SDTypeProfile<1, 2, [SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>, SDTCisInt<0>]>;
def imm : SDNode<"ISD::Constant", Leaf>;
def timm : SDNode<"ISD::TargetConstant", Leaf>;
def add : SDNode<"ISD::ADD", Binary, [SDNPCommutative, SDNPAssociative]>;
def mul : SDNode<"ISD::MUL", Binary, [SDNPCommutative, SDNPAssociative]>;
def sub : SDNode<"ISD::SUB", Binary>;
def zext : SDNode<"ISD::ZERO_EXTEND", SDTypeProfile<1, 1, [SDTCisInt<0>, SDTCisOpSmallerThanOp<1, 0>]>>;
def atomic_swap : SDNode<"ISD::ATOMIC_SWAP", SDTypeProfile<1, 2, [SDTCisSameAs<0, 2>, SDTCisPtrTy<1>]>,
                         [SDNPHasChain, SDNPMayLoad, SDNPMayStore]>;

class SDNodeXForm<code text> { code XFormFunction = text; }
class PatFrags<dag operands, list<dag> fragments, code predicate = [{}]> : SDPatternOperator {
  dag Operands = operands;
  list<dag> Fragments = fragments;
  code PredicateCode = predicate;
  code ImmediateCode = [{}];
  list<int> AddressSpaces = ?;
}
class PatFrag<dag operands, dag fragment, code predicate = [{}]> : PatFrags<operands, [fragment], predicate>;
class ImmLeaf<ValueType vt, code test, SDNode kind = imm> : PatFrag<(ops), (vt kind)> {
  let ImmediateCode = test;
}

class RegisterClass<list<ValueType> types> { list<ValueType> RegTypes = types; }
def P : RegisterClass<[i1]>;
def H : RegisterClass<[i16]>;
def W : RegisterClass<[i32, f32, v2i16]>;
def X : RegisterClass<[i64]>;
class Operand<ValueType vt> { ValueType Type = vt; }
class OperandWithDefaultOps<ValueType vt, dag default> : Operand<vt> { dag DefaultOps = default; }
def i1imm : Operand<i1>;
def i32imm : Operand<i32>;

class Predicate<string condition> { string CondString = condition; }
class Requires<list<Predicate> predicates> { list<Predicate> Predicates = predicates; }
class AtLeast<int n> : Predicate<"Subtarget->getSmVersion() >= " # n>;
class Below<int n> : Predicate<"Subtarget->getSmVersion() < " # n>;
class Instruction { list<Predicate> Predicates = []; int AddedComplexity = 0; int CodeSize = 0; }
class Op<dag results, dag operands, string asm, list<dag> pattern = []> : Instruction {
  dag OutOperandList = results;
  dag InOperandList = operands;
  string AsmString = asm;
  list<dag> Pattern = pattern;
}
class Pattern<dag source, list<dag> results> {
  dag PatternToMatch = source;
  list<dag> ResultInstrs = results;
  list<Predicate> Predicates = [];
  int AddedComplexity = 0;
}
class Pat<dag source, dag result> : Pattern<source, [result]>;

class LLVMType<ValueType vt> { ValueType VT = vt; }
class LLVMQualPointerType<int space> : LLVMType<iPTR> { list<int> Sig = [27, space]; }
class LLVMMatchType<int n> : LLVMType<iAny> { int Number = n; }
def Flag : LLVMType<i1>;
def Word : LLVMType<i32>;
def AnyInteger : LLVMType<iAny>;
def AnyPointer : LLVMType<pAny>;
def SharedPointer : LLVMQualPointerType<3>;
class IntrinsicProperty;
def IntrNoMem : IntrinsicProperty;
def IntrReadMem : IntrinsicProperty;
class ImmArg<int n> : IntrinsicProperty { int ArgNo = !add(n, 1); }
class Range<int n, int low, int high> : IntrinsicProperty {
  int ArgNo = !add(n, 1);
  int Lower = low;
  int Upper = high;
}
class Intrinsic<list<LLVMType> results, list<LLVMType> parameters, list<IntrinsicProperty> properties = []>
    : SDPatternOperator {
  list<LLVMType> RetTypes = results;
  list<LLVMType> ParamTypes = parameters;
  list<IntrinsicProperty> IntrProperties = properties;
}
