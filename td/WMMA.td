// WMMA: a warp computes D = A * B + C on the tensor cores.
//
// A shape mMnNkK means that A is M x K, B is K x N, and C and D are M x N. Each matrix is spread over the
// registers of the 32 lanes in a way that is not specified; one lane's share is a fragment.

// ---- Element types and fragments --------------------------------------------------------------------

// `width` bits an element, packed into registers of `type`.
class Element<string name, int width, Ty type, LLVMType ir, list<Predicate> needs = []> {
  string Name = name;
  int Bits = width;
  Ty Type = type;
  LLVMType IR = ir;
  list<Predicate> Needs = needs;
}
class Packed<string name, int width, list<Predicate> needs = []>
    : Element<name, width, I32, llvm_i32_ty, needs>;

defvar integerCores = [hasSM<72>, hasPTX<63>];
defvar subByteCores = [hasSM<75>, hasPTX<63>];
def HalfElement : Element<"f16", 16, F16x2, llvm_v2f16_ty>;
def FloatElement : Element<"f32", 32, F32, llvm_float_ty>;
def DoubleElement : Element<"f64", 64, F64, llvm_double_ty>;
def BFloatElement : Packed<"bf16", 16, ampere>;
def TensorFloatElement : Packed<"tf32", 32>;
def IntElement : Packed<"s32", 32, integerCores>;
def BitElement : Packed<"b1", 1>;
foreach sign = ["s", "u"] in {
  def sign # "8Element" : Packed<sign # "8", 8, integerCores>;
  def sign # "4Element" : Packed<sign # "4", 4>;
}

// A shape, with the types that A and B can have in it and the types that C and D can.
class Shape<int m, int n, int k, list<Element> inputs, list<Element> sums, list<Predicate> needs> {
  string Name = NAME;
  list<int> Elements = [!mul(m, k), !mul(k, n), !mul(m, n), !mul(m, n)];  // of a, b, c and d
  list<Element> Inputs = inputs;
  list<Element> Sums = sums;
  list<Predicate> Needs = needs;
}

defvar usualInputs = [HalfElement, BFloatElement, s8Element, u8Element];
defvar usualSums = [HalfElement, FloatElement, IntElement];
defset list<Shape> shapes = {
  def m16n16k16 : Shape<16, 16, 16, usualInputs, usualSums, [hasSM<70>, hasPTX<60>]>;
  def m32n8k16 : Shape<32, 8, 16, usualInputs, usualSums, [hasSM<70>, hasPTX<61>]>;
  def m8n32k16 : Shape<8, 32, 16, usualInputs, usualSums, [hasSM<70>, hasPTX<61>]>;
  def m16n16k8 : Shape<16, 16, 8, [TensorFloatElement], [FloatElement], ampere>;
  def m8n8k4 : Shape<8, 8, 4, [DoubleElement], [DoubleElement], ampere>;
  def m8n8k32 : Shape<8, 8, 32, [s4Element, u4Element], [IntElement], subByteCores>;
  def m8n8k128 : Shape<8, 8, 128, [BitElement], [IntElement], subByteCores>;
}

// A lane's share of `matrix`. It is a 32nd of it, but half inputs always take eight registers.
class Fragment<Shape shape, string matrix, Element element> {
  defvar place = !find("abcd", matrix);
  defvar input = !lt(place, 2);
  defvar count = !if(!and(input, !eq(element, HalfElement)), 8,
                     !div(!mul(shape.Elements[place], element.Bits), !mul(32, element.Type.Size)));

  Registers Regs = Registers<matrix, count, element.Type>;
  list<LLVMType> Types = !listsplat(element.IR, count);

  // Elements smaller than a byte must lie next to each other along K.
  list<string> Layouts = !if(!lt(element.Bits, 8), !if(place, ["col"], ["row"]), ["row", "col"]);
}

// `${ptx:aligned}` prints `.aligned`, which PTX demands from 6.3 and does not know before.
def ptx_version : SDNodeXForm<imm,
  "return CurDAG->getTargetConstant(Subtarget->getPTXVersion(), SDLoc(N), MVT::i32);">;
let PrintMethod = "printMmaCode" in def MmaCode : OperandWithDefaultOps<i32, (ops (ptx_version (i32 0)))>;

// ---- load a, b and c, and store d: shape x type x layout x stride x memory --------------------------

// An intrinsic, but only on a pointer into one space. `operands` lends its names.
class OnSpace<Space space, Intrinsic op, dag operands>
    : PatFrag<!dag(ops, !listsplat(node, !size(operands)),
                   !foreach(at, !range(!size(operands)), !getdagname(operands, at))), ?, space.Check> {
  let Fragments = [!setdagop(Operands, op)];
}

foreach shape = shapes in
  foreach matrix = ["a", "b", "c", "d"] in
    foreach element = !if(!lt(matrix, "c"), shape.Inputs, shape.Sums) in {
      defvar fragment = Fragment<shape, matrix, element>;
      defvar regs = fragment.Regs;
      defvar stores = !eq(matrix, "d");
      defvar action = !if(stores, "store", "load");

      // Without a stride, rows or columns follow each other with no gap.
      foreach layout = fragment.Layouts in
        foreach strided = [false, true] in {
          defvar stride = Option<strided, "_stride", "", I32, "stride">;
          defvar variant = action # "_" # matrix # "_" # layout # stride.Name # "_" # element.Name;
          defvar intrinsic = "int_nvvm_wmma_" # shape.Name # "_" # variant;
          def "" # intrinsic
              : Intrinsic<!if(stores, [], fragment.Types),
                          [llvm_anyptr_ty] # !if(stores, fragment.Types, []) #
                          !if(strided, [llvm_i32_ty], []),
                          [!if(stores, IntrWriteMem, IntrReadMem), IntrArgMemOnly]>;

          defvar leaves = !con((ops addr:$addr), !if(stores, regs.Leaves, (ops)), stride.Passed);
          foreach space = [GenericSpace, GlobalSpace, SharedSpace] in {
            defvar tree = !setdagop(leaves, OnSpace<space, !cast<Intrinsic>(intrinsic), leaves>);
            def WMMA_ # !toupper(shape.Name # "_" # variant # !subst(".", "_", space.Qualifier))
                : Instruction<!if(stores, (outs), regs.Outs),
                              !con((ins ADDR:$addr), !if(stores, regs.Ins, (ins)), stride.Ins,
                                   (ins MmaCode:$ptx)),
                              "wmma." # action # "." # matrix # ".sync${ptx:aligned}." # layout # "." #
                              shape.Name # space.Qualifier # "." # element.Name # " \t" #
                              !if(stores, "[$addr]," # regs.Text, regs.Text # ", [$addr]") #
                              stride.Text # ";",
                              [!if(stores, tree, !con(!setdagop(regs.Leaves, set), (set tree)))]>,
                  Requires<shape.Needs # element.Needs>;
          }
        }
    }

// ---- mma: shape x types x layouts x whatever else the input type has --------------------------------

// One multiplication, with its types and modifiers.
class Product<Shape shape, Element input, Element d, Element c, string operation = "", string rounding = "",
              string clamp = "", list<Predicate> needs = []> {
  Fragment A = Fragment<shape, "a", input>;
  Fragment B = Fragment<shape, "b", input>;
  Fragment C = Fragment<shape, "c", c>;
  Fragment D = Fragment<shape, "d", d>;
  string Operation = operation;
  list<Predicate> Needs = shape.Needs # input.Needs # needs;

  // With half inputs, it is the sums' types that vary.
  defvar half = !eq(input, HalfElement);
  string Name = rounding # "." # !if(half, d.Name # "." # c.Name, input.Name) # clamp;
  defvar inputs = !if(half, "", "." # input.Name # "." # input.Name);
  string Text = rounding # "." # d.Name # inputs # "." # c.Name # clamp;
}

class ProductsOf<Shape shape, Element input> {
  defvar floats = [HalfElement, FloatElement];
  defvar clamps = ["", ".satfinite"];
  list<Product> All = !cond(
      // PTX 6.5 took `.satfinite` away from floats.
      !eq(input, HalfElement): !listflatten(!foreach(d, floats, !listflatten(!foreach(c, floats,
          [Product<shape, input, d, c>,
           Product<shape, input, d, c, clamp = ".satfinite", needs = [Not<hasPTX<65>>]>])))),
      !eq(input, DoubleElement): !foreach(mode, ["", ".rn", ".rz", ".rm", ".rp"],
          Product<shape, input, input, input, rounding = mode>),
      // Single bits are combined by xor or and, and the ones are counted.
      !eq(input.Bits, 1): [Product<shape, input, IntElement, IntElement, ".xor.popc">,
                           Product<shape, input, IntElement, IntElement, ".and.popc",
                                   needs = [hasSM<80>, hasPTX<71>]>],
      !le(input.Bits, 8): !foreach(limit, clamps,
                                   Product<shape, input, IntElement, IntElement, clamp = limit>),
      true: [Product<shape, input, FloatElement, FloatElement>]);
}

foreach shape = shapes in
  foreach input = shape.Inputs in
    foreach p = ProductsOf<shape, input>.All in
      foreach aLayout = p.A.Layouts in
        foreach bLayout = p.B.Layouts in {
          defvar layouts = "." # aLayout # "." # bLayout;
          defvar name = !subst(".", "_", "wmma." # shape.Name # ".mma" # p.Operation # layouts # p.Name);
          def int_nvvm_ # name : Intrinsic<p.D.Types, p.A.Types # p.B.Types # p.C.Types, [IntrNoMem]>;

          defvar tree = !setdagop(!con(p.A.Regs.Leaves, p.B.Regs.Leaves, p.C.Regs.Leaves),
                                  !cast<Intrinsic>("int_nvvm_" # name));
          let isConvergent = true, Predicates = p.Needs in
            def !toupper(name)
                : Instruction<p.D.Regs.Outs,
                              !con(p.A.Regs.Ins, p.B.Regs.Ins, p.C.Regs.Ins, (ins MmaCode:$ptx)),
                              "wmma.mma" # p.Operation # ".sync${ptx:aligned}" # layouts # "." # shape.Name #
                              p.Text # "\n\t\t" #
                              !interleave(!foreach(f, [p.D, p.A, p.B, p.C], f.Regs.Text), ",\n\t\t") # ";",
                              [!con(!setdagop(p.D.Regs.Leaves, set), (set tree))]>;
        }
