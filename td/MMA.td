// mma.sync, and the loads and stores that feed it. Unlike WMMA's, its fragments have a documented layout,
// so a kernel may fill them however it likes. Shapes and elements are as in WMMA.td.

// A lane's share of a matrix of `elements` elements that `lanes` lanes hold together.
class Share<string matrix, int elements, Element element, int lanes> {
  defvar count = !div(!mul(elements, element.Bits), !mul(lanes, element.Type.Size));
  Registers Regs = Registers<matrix, count, element.Type>;
  list<LLVMType> Types = !listsplat(element.IR, count);
}

// ---- mma: shape x types x whatever else the input type has ------------------------------------------

// The types come in the order that PTX names them.
class Multiply<int m, int n, int k, Element d, Element a, Element b, Element c, list<Predicate> needs,
               string clamp = "", string operation = "", string layouts = ".row.col", int lanes = 32> {
  Share D = Share<"d", !mul(m, n), d, lanes>;
  Share A = Share<"a", !mul(m, k), a, lanes>;
  Share B = Share<"b", !mul(k, n), b, lanes>;
  Share C = Share<"c", !mul(m, n), c, lanes>;
  list<Predicate> Needs = needs;

  // The intrinsic names only the types that could have been others.
  defvar varying = !cond(!eq(a, HalfElement): d.Name # "." # c.Name,
                         !eq(a, b): a.Name,
                         true: a.Name # "." # b.Name);
  defvar form = ".m" # m # "n" # n # "k" # k # layouts # clamp # ".";
  string Name = !subst(".", "_", "mma" # operation # form # varying);
  string Text = "mma.sync.aligned" # form # !interleave([d.Name, a.Name, b.Name, c.Name], ".") # operation;
}

defvar turing = [hasSM<75>, hasPTX<65>];

defset list<Multiply> multiplies = {
  // The oldest shape is four products at once, each by eight lanes. Only it has a choice of layouts.
  foreach layouts = [".row.col", ".row.row", ".col.col", ".col.row"] in
    foreach sums = [[HalfElement, HalfElement], [FloatElement, HalfElement], [FloatElement, FloatElement]] in
      def : Multiply<8, 8, 4, sums[0], HalfElement, HalfElement, sums[1], [hasSM<70>, hasPTX<64>],
                     layouts = layouts, lanes = 8>;

  def : Multiply<8, 8, 4, DoubleElement, DoubleElement, DoubleElement, DoubleElement, ampere>;
  foreach k = [8, 16] in {
    foreach sum = [HalfElement, FloatElement] in
      def : Multiply<16, 8, k, sum, HalfElement, HalfElement, sum, !if(!eq(k, 8), turing, ampere)>;
    foreach input = [BFloatElement, TensorFloatElement] in
      def : Multiply<16, 8, !div(!mul(k, 16), input.Bits), FloatElement, input, input, FloatElement, ampere>;
  }

  // For integers, each row is M and the bits along K.
  foreach row = [[8, 128], [16, 128], [16, 256]] in {
    defvar needs = !if(!eq(row[0], 8), turing, ampere);
    foreach inputs = [[s8Element, u8Element], [s4Element, u4Element]] in
      foreach a = inputs in
        foreach b = inputs in
          foreach clamp = ["", ".satfinite"] in
            def : Multiply<row[0], 8, !div(row[1], a.Bits), IntElement, a, b, IntElement, needs, clamp>;

    foreach operation = [".xor.popc", ".and.popc"] in
      def : Multiply<row[0], 8, row[1], IntElement, BitElement, BitElement, IntElement,
                     !if(!eq(operation, ".xor.popc"), needs # [hasPTX<70>], [hasSM<80>, hasPTX<71>]),
                     operation = operation>;
  }
}

foreach p = multiplies in {
  def int_nvvm_ # p.Name
      : Intrinsic<p.D.Types, p.A.Types # p.B.Types # p.C.Types, [IntrNoMem, IntrConvergent]>;

  defvar tree = !setdagop(!con(p.A.Regs.Leaves, p.B.Regs.Leaves, p.C.Regs.Leaves),
                          !cast<Intrinsic>("int_nvvm_" # p.Name));
  let isConvergent = true, Predicates = p.Needs in
    def !toupper(p.Name)
        : Instruction<p.D.Regs.Outs, !con(p.A.Regs.Ins, p.B.Regs.Ins, p.C.Regs.Ins),
                      p.Text # "\n\t\t" #
                      !interleave(!foreach(share, [p.D, p.A, p.B, p.C], share.Regs.Text), ",\n\t\t") # ";",
                      [!con(!setdagop(p.D.Regs.Leaves, set), (set tree))]>;
}

// ---- ldmatrix and stmatrix: count x transposition x memory ------------------------------------------

// Each matrix is 8 x 8 elements of 16 bits, and takes one register a lane. Eight lanes each point to a row.
foreach stores = [false, true] in
  foreach count = [1, 2, 4] in
    foreach transposed = ["", ".trans"] in {
      defvar regs = Registers<"r", count, I32>;
      defvar words = !listsplat(llvm_i32_ty, count);
      defvar form = !if(stores, "st", "ld") # "matrix.sync.aligned.m8n8.x" # count # transposed;
      defvar name = !subst(".", "_", form # ".b16");
      def int_nvvm_ # name
          : Intrinsic<!if(stores, [], words), [llvm_anyptr_ty] # !if(stores, words, []),
                      [!if(stores, IntrWriteMem, IntrReadMem), IntrArgMemOnly, IntrConvergent]>;

      defvar leaves = !con((ops addr:$addr), !if(stores, regs.Leaves, (ops)));
      foreach space = [GenericSpace, SharedSpace] in {
        defvar tree = !setdagop(leaves, OnSpace<space, !cast<Intrinsic>("int_nvvm_" # name), leaves>);
        let isConvergent = true, Predicates = !if(stores, hopper, turing) in
          def !toupper(name # !subst(".", "_", space.Qualifier))
              : Instruction<!if(stores, (outs), regs.Outs),
                            !con((ins ADDR:$addr), !if(stores, regs.Ins, (ins))),
                            form # space.Qualifier # ".b16 " #
                            !if(stores, "[$addr], " # regs.Text, regs.Text # ", [$addr]") # ";",
                            [!if(stores, tree, !con(!setdagop(regs.Leaves, set), (set tree)))]>;
      }
    }
