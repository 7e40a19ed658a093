// Loads, stores, address-space casts and fences.

// An access has too many variants to spell out, so its modifiers are operands. `${sem:sem}` prints the
// ordering, such as `.acquire`, and so on.
def LdStCode : Operand<i32, "printLdStCode">;
defvar accessFlags = (ins LdStCode:$sem, LdStCode:$scope, LdStCode:$addsp);

// A pattern names its root `$n`, and takes each of those operands from it by a transform.
class Ask<string question>
    : SDNodeXForm<load, "return getI32Imm(" # question # "(cast<MemSDNode>(N)), SDLoc(N));">;
def ordering_of : Ask<"getAccessOrder">;  // none, .volatile, .relaxed, .acquire or .release
def scope_of : Ask<"getAccessScope">;     // the threads that the ordering holds for
def space_of : Ask<"getAccessSpace">;
def sign_of : Ask<"getAccessSign">;       // `s` if a load widens with the sign, and else `b`
def width_of : Ask<"getAccessWidth">;     // of one lane, in memory

// What is stored is a register or a constant, of any type.
def Stored : Operand<Any>;
class StoredAs<ValueType type> : ComplexPattern<type, 1, "SelectStored">;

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

// Lowering makes a vector access into a node with a result, or an operand, for each register.
foreach lanes = [2, 4, 8] in {
  def load_v # lanes : SDNode<"NVPTXISD::LoadV" # lanes, SDTypeProfile<lanes, 1,
                                  [SDTCisPtrTy<lanes>] # !foreach(at, !range(1, lanes), SDTCisSameAs<0, at>)>,
                              load.Properties>;
  def store_v # lanes : SDNode<"NVPTXISD::StoreV" # lanes,
                               SDTypeProfile<0, !add(lanes, 1), [SDTCisPtrTy<lanes>]>, store.Properties>;
}

class Unchanging<SDNode op> : PatFrag<(ops node:$p), (op node:$p),
    "return ChkMemSDNodeAddressSpace(N, llvm::ADDRESS_SPACE_GLOBAL) && cast<MemSDNode>(N)->isInvariant();">;

multiclass Access<ValueType type, int lanes> {
  defvar scalar = !eq(lanes, 1);
  defvar name = !if(scalar, "_i" # type.Size, "V_i" # type.Size # "_v" # lanes);
  defvar read = !cast<SDNode>("load" # !if(scalar, "", "_v" # lanes));
  defvar write = !cast<SDNode>("store" # !if(scalar, "", "_v" # lanes));
  defvar flags = (ops (ordering_of $n), (scope_of $n), (space_of $n));
  defvar place = (ops (width_of $n), addr:$p);

  defvar results = !listsplat(type, lanes);
  def : Pat<(results (read:$n addr:$p)),
            !setdagop(!con(flags, (ops (sign_of $n)), place), !cast<Instruction>("LD" # name))>;
  def : Pat<(results (Unchanging<read>:$n addr:$p)),
            (!cast<Instruction>("LD_GLOBAL_NC_" # !if(scalar, "", "v" # lanes) # "i" # type.Size)
                (sign_of $n), (width_of $n), addr:$p)>,
        Requires<[hasLDG]>;

  defvar v = StoredAs<type>;
  defvar values = !dag(ops, !listsplat(v, lanes), !foreach(at, !range(lanes), !substr("abcdefgh", at, 1)));
  def : Pat<!cond(scalar: (write:$n v:$a, addr:$p),
                  !eq(lanes, 2): (write:$n v:$a, v:$b, addr:$p),
                  !eq(lanes, 4): (write:$n v:$a, v:$b, v:$c, v:$d, addr:$p),
                  true: (write:$n v:$a, v:$b, v:$c, v:$d, v:$e, v:$f, v:$g, v:$h, addr:$p)),
            !setdagop(!con(values, flags, place), !cast<Instruction>("ST" # name))>;
}

foreach type = B16.RegTypes # B32.RegTypes # B64.RegTypes in
  foreach lanes = !if(!eq(type.Size, 32), [1, 2, 4, 8], [1, 2, 4]) in
    defm : Access<type, lanes>;

// ---- Casts: `cvta` makes a generic address, and `cvta.to` goes back ---------------------------------

class CastOf<string end, string space> : PatFrag<(ops node:$p), (addrspacecast node:$p),
    "return cast<AddrSpaceCastSDNode>(N)->get" # end # "AddressSpace() == llvm::ADDRESS_SPACE_" #
    !toupper(space) # ";">;

class Cast<string way, string space, Scalar pointer>
    : Instruction<(outs pointer.Kind:$result), (ins pointer.Kind:$src),
                  way # "." # !subst("_", "::", space) # ".u" # pointer.Size # " \t$result, $src;",
                  [(set pointer.VT:$result,
                        (CastOf<!if(!eq(way, "cvta"), "Src", "Dest"), space> pointer.VT:$src))]>;

foreach space = ["global", "shared", "local", "const", "param", "shared_cluster"] in
  let Predicates = !cond(!eq(space, "param"): [hasCvtaParam], !eq(space, "shared_cluster"): [hasClusters],
                         true: []<Predicate>) in {
    foreach pointer = !if(!eq(space, "shared_cluster"), [I64], [I32, I64]) in {
      defvar name = space # !if(!eq(pointer, I64), "_64", "");
      def cvta_ # name : Cast<"cvta", space, pointer>;
      def cvta_to_ # name : Cast<"cvta.to", space, pointer>;
    }

    // cvta works at the width of a generic pointer, so a short pointer is resized beside it.
    if !and(!ne(space, "global"), !ne(space, "param")) then {
      def : Pat<(i64 (CastOf<"Src", space> i32:$p)),
                (!cast<Instruction>("cvta_" # space # "_64") (CVT_u64_u32 $p, Exact))>;
      def : Pat<(i32 (CastOf<"Dest", space> i64:$p)),
                (CVT_u32_u64 (!cast<Instruction>("cvta_to_" # space # "_64") $p), Exact)>;
    }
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

foreach level = ["cta", "gl", "sys"] in {
  def int_nvvm_membar_ # level : Intrinsic<[]>;
  def INT_MEMBAR_ # !toupper(level)
      : Plain<"membar." # level, [], (!cast<Intrinsic>("int_nvvm_membar_" # level))>;
}

// The scopes, with the numbers that LdStCode prints them by.
class Scope<int number> {
  string Name = !tolower(NAME);
  int Number = number;
}
defset list<Scope> scopes = {
  def CTA : Scope<1>;
  def Cluster : Scope<2>;
  def GPU : Scope<3>;
  def Sys : Scope<4>;
}

// A fence at one scope, with any of these orderings.
class Fence<Scope scope, list<string> orders> : PatFrag<(ops), (atomic_fence),
    "auto Order = cast<MemSDNode>(N)->getMergedOrdering(); return getFenceScope(N) == " # scope.Number #
    " && (Order == AtomicOrdering::" # !interleave(orders, " || Order == AtomicOrdering::") # ");">;

class FenceInstruction<string order, Scope scope, list<string> orders, list<Predicate> needs = []>
    : Instruction<(outs), (ins), "fence." # order # "." # scope.Name # ";", [(Fence<scope, orders>)]>,
      Requires<[!if(!eq(scope, Cluster), hasClusters, hasMemoryOrdering)] # needs>;

defvar oneWay = ["Acquire", "Release"];
foreach scope = scopes in {
  def atomic_thread_fence_seq_cst_ # scope.Name : FenceInstruction<"sc", scope, ["SequentiallyConsistent"]>;

  // A fence both ways serves for either, where there is no fence one way.
  def atomic_thread_fence_acq_rel_ # scope.Name
      : FenceInstruction<"acq_rel", scope, oneWay # ["AcquireRelease"]>;
  let AddedComplexity = 1 in
    foreach order = oneWay in
      def atomic_thread_fence_ # !tolower(order) # "_" # scope.Name
          : FenceInstruction<!tolower(order), scope, [order], [hasSplitAcquireAndReleaseFences]>;

  // Before sm_70 there is only membar, which orders everything.
  if !ne(scope, Cluster) then
    def : Pat<(Fence<scope, oneWay # ["AcquireRelease", "SequentiallyConsistent"]>),
              (!cast<Instruction>("INT_MEMBAR_" # !subst("GPU", "GL", !toupper(scope.Name))))>,
          Requires<[Not<hasMemoryOrdering>]>;
}
