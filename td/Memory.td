// Loads, stores, address-space casts and fences.
//
// These have no patterns. What to print depends on a node's memory operand (its space, ordering, scope
// and width), which a pattern cannot turn into operands, so stand-ins fill them in by name, as LLVM's
// C++ does. The spelling is still ours to change.

// `${sem:sem}` prints the ordering, such as `.acquire`, and so on for the other modifiers.
def LdStCode : Operand<i32, "printLdStCode">;
defvar accessFlags = (ins LdStCode:$sem, LdStCode:$scope, LdStCode:$addsp);

// A register or a constant, of any type.
def Stored : Operand<Any>;

// The `lanes` operands of one access: `$dst`, or `{$dst1, $dst2}`.
class Lanes<string name, int lanes, DAGOperand kind> {
  defvar names = !if(!eq(lanes, 1), [name], !foreach(at, !range(lanes), name # !add(at, 1)));
  dag Outs = !dag(outs, !listsplat(kind, lanes), names);
  dag Ins = !dag(ins, !listsplat(kind, lanes), names);
  string Text = !if(!eq(lanes, 1), "$" # name, "{{$" # !interleave(names, ", $") # "}}");
  string Vector = !if(!eq(lanes, 1), "", ".v" # lanes);
}

// The opcode gives the size of the value, and an operand its width in memory. A byte is held in 16 bits.
foreach size = [8, 16, 32, 64] in
  foreach lanes = !if(!eq(size, 32), [1, 2, 4, 8], [1, 2, 4]) in {
    defvar registers = !cast<RegisterClass>("B" # !if(!eq(size, 8), 16, size));
    defvar scalar = !eq(lanes, 1);
    defvar name = !if(scalar, "_i" # size, "V_i" # size # "_v" # lanes);
    defvar loaded = Lanes<"dst", lanes, registers>;
    defvar stored = Lanes<"src", lanes, Stored>;
    defvar order = "${sem:sem}${scope:scope}${addsp:addsp}";
    defvar type = loaded.Vector # ".${Sign:sign}$fromWidth \t";

    let mayLoad = true in
      def LD # name : Pure<loaded.Outs,
                           !con(accessFlags, (ins LdStCode:$Sign, i32imm:$fromWidth, ADDR:$addr)),
                           "ld" # order # type # loaded.Text # ", [$addr];">;

    defvar width = !if(scalar, "toWidth", "fromWidth");
    let mayStore = true in
      def ST # name
          : Pure<(outs), !con(stored.Ins, accessFlags, !dag(ins, [i32imm], [width]), (ins ADDR:$addr)),
                 "st" # order # stored.Vector # ".b$" # width # " \t[$addr], " # stored.Text # ";">;

    // Memory that the kernel never writes can be read through the faster, non-coherent cache.
    defvar cached = Lanes<!if(scalar, "result", "dst"), lanes, registers>;
    def LD_GLOBAL_NC_ # !if(scalar, "", "v" # lanes) # "i" # size
        : Instruction<cached.Outs, (ins LdStCode:$Sign, i32imm:$fromWidth, ADDR:$src),
                      "ld.global.nc" # type # cached.Text # ", [$src];">;
  }

// ---- Casts: `cvta` makes a generic address, and `cvta.to` goes back ---------------------------------

class Cast<string mnemonic, RegisterClass registers>
    : Instruction<(outs registers:$result), (ins registers:$src),
                  mnemonic # ".u" # registers.Size # " \t$result, $src;">;

foreach way = ["cvta", "cvta.to"] in {
  defvar name = !subst(".", "_", way);
  foreach space = ["global", "shared", "local", "const", "param"] in
    let Predicates = !if(!eq(space, "param"), [hasCvtaParam], []<Predicate>) in {
      def name # "_" # space : Cast<way # "." # space, B32>;
      def name # "_" # space # "_64" : Cast<way # "." # space, B64>;
    }
  def name # "_shared_cluster_64" : Cast<way # ".shared::cluster", B64>, Requires<[hasClusters]>;
}

// Whether a generic address lies in a space.
foreach space = ["global", "shared", "local", "const", "shared::cluster"] in {
  defvar name = !subst("::", "_", space);
  def int_nvvm_isspacep_ # name : PureIntrinsic<[llvm_i1_ty], [llvm_ptr_ty]>;
  foreach pointer = [I32, I64] in
    def isspace_ # name # "_" # pointer.Size
        : Plain<"isspacep." # space, [I1], (!cast<Intrinsic>("int_nvvm_isspacep_" # name) pointer:$a)>,
          Requires<!if(!eq(name, space), []<Predicate>, [hasClusters])>;
}

// ---- The IR's `fence` -------------------------------------------------------------------------------

foreach scope = ["cta", "cluster", "gpu", "sys"] in
  foreach order = ["acquire", "release", "acq_rel", "seq_cst"] in
    def atomic_thread_fence_ # order # "_" # scope
        : Instruction<(outs), (ins), "fence." # !subst("seq_cst", "sc", order) # "." # scope # ";">,
          Requires<[!if(!eq(scope, "cluster"), hasClusters, hasSM<70>),
                    hasPTX<!if(!lt(!find(order, "_"), 0), 86, 60)>]>;
