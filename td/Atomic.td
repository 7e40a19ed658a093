// Atomic updates. Lowering makes a compare-and-swap loop of any update that has no instruction here.

// The node `op`, but only on memory in one space.
class In<Space space, SDPatternOperator op>
    : PatFrag<(ops node:$p, node:$b), (op node:$p, node:$b), space.Check>;

class AtomicSpace<string name, Space space> {
  string Name = name;
  Space Where = space;
}
defset list<AtomicSpace> atomicSpaces = {
  def InGlobal : AtomicSpace<"_G", GlobalSpace>;
  def InShared : AtomicSpace<"_S", SharedSpace>;
  def InCluster : AtomicSpace<"_S_C", ClusterSpace>;
  def InGeneric : AtomicSpace<"_GEN", GenericSpace>;
}

// An atom says its ordering and its scope, where the target can. Otherwise lowering puts fences round it, as
// it does for sequential consistency.
def atom_ordering : Ask<"getMemOrder">;
def atom_scope : Ask<"getAtomicScope">;

multiclass Atom<Space space, string operation, Scalar type, SDPatternOperator op, list<Arg> args> {
  defvar names = !foreach(at, !range(args), !substr("bc", at, 1));
  defvar leaves = !dag(ops, !foreach(arg, args, arg.Leaf), names);
  def "" : Instruction<(outs type.Kind:$dst),
                       !con((ins ADDR:$addr), !dag(ins, !foreach(arg, args, arg.Kind), names),
                            (ins LdStCode:$sem, LdStCode:$scope)),
                       "atom${sem:sem}${scope:scope}" # space.Qualifier # "." # operation #
                       " \t$dst, [$addr], $" # !interleave(names, ", $") # ";"> {
    let mayLoad = true;
    let mayStore = true;
    let hasSideEffects = true;
  }
  defvar first = args[0].Leaf;
  defvar last = args[!sub(!size(args), 1)].Leaf;
  def : Pat<(type.VT !if(!eq(!size(args), 1), (op:$n addr:$p, first:$b), (op:$n addr:$p, first:$b, last:$c))),
            !setdagop(!con((ops addr:$p), leaves, (ops (atom_ordering $n), (atom_scope $n))),
                      !cast<Instruction>(NAME))>;
}

// Space x register or constant. A 16-bit float has no immediates.
multiclass Update<string operation, Scalar type, SDNode op, list<Predicate> needs = [],
                  list<AtomicSpace> spaces = atomicSpaces> {
  foreach space = spaces in
    foreach b = !if(!eq(type.Size, 16), [type], [type, type.Imm]) in
      defm space.Name # b.Letter : Atom<space.Where, operation, type, In<space.Where, op>, [b]>,
                                   Requires<space.Where.Needs # needs>;
}

foreach type = [I32, I64] in {
  defvar size = type.Size;
  defvar needs = !if(!eq(size, 64), [hasSM<32>], []<Predicate>);
  defm INT_PTX_ATOM_ADD_ # size : Update<"add.u" # size, type, atomic_load_add>;
  defm INT_PTX_ATOM_SWAP_ # size : Update<"exch.b" # size, type, atomic_swap>;
  foreach name = ["and", "or", "xor"] in
    defm INT_PTX_ATOM_ # !toupper(name) # "_" # size
        : Update<name # ".b" # size, type, !cast<SDNode>("atomic_load_" # name), needs>;
  foreach name = ["min", "max"] in {
    defm INT_PTX_ATOMIC_ # !toupper(name) # "_" # size
        : Update<name # ".s" # size, type, !cast<SDNode>("atomic_load_" # name), needs>;
    defm INT_PTX_ATOMIC_U # !toupper(name) # "_" # size
        : Update<name # ".u" # size, type, !cast<SDNode>("atomic_load_u" # name), needs>;
  }
}

// Count up or down, wrapping between 0 and the operand.
defm INT_PTX_ATOM_INC_32 : Update<"inc.u32", I32, atomic_load_uinc_wrap>;
defm INT_PTX_ATOM_DEC_32 : Update<"dec.u32", I32, atomic_load_udec_wrap>;

defm INT_PTX_ATOM_ADD_F16 : Update<"add.noftz.f16", F16, atomic_load_fadd, [hasSM<70>, hasPTX<63>]>;
defm INT_PTX_ATOM_ADD_BF16 : Update<"add.noftz.bf16", BF16, atomic_load_fadd, hopper>;
defm INT_PTX_ATOM_ADD_F64 : Update<"add.f64", F64, atomic_load_fadd, [hasAtomAddF64]>;

// Outside the block's own shared memory, a float sum flushes subnormals, so the function must allow that.
defm INT_PTX_ATOM_ADD_F32 : Update<"add.f32", F32, atomic_load_fadd, spaces = [InShared]>;
defm INT_PTX_ATOM_ADD_F32
    : Update<"add.f32", F32, atomic_load_fadd, [doF32FTZ], !listremove(atomicSpaces, [InShared])>;

// ---- Compare and swap -------------------------------------------------------------------------------

// Sequential consistency is not among the orderings: lowering makes it a fence and an acquire.
class Swap<Space space, string order>
    : PatFrag<(ops node:$p, node:$old, node:$new), (atomic_cmp_swap node:$p, node:$old, node:$new),
              space.Check> {
  bit IsAtomic = true;
  bit IsAtomicOrderingMonotonic = !if(!eq(order, "monotonic"), true, ?);
  bit IsAtomicOrderingAcquire = !if(!eq(order, "acquire"), true, ?);
  bit IsAtomicOrderingRelease = !if(!eq(order, "release"), true, ?);
  bit IsAtomicOrderingAcquireRelease = !if(!eq(order, "acq_rel"), true, ?);
}

multiclass CompareAndSwap<Space space, Scalar type, string order> {
  foreach old = [type, type.Imm] in
    foreach new = [type, type.Imm] in
      defm old.Letter # new.Letter : Atom<space, "cas.b" # type.Size, type, Swap<space, order>, [old, new]>;
}

foreach type = [I32, I64] in
  foreach space = atomicSpaces in {
    defvar where = space.Where;
    foreach order = ["monotonic", "acquire", "release", "acq_rel"] in
      defm INT_PTX_ATOM_CAS_ # type.Size # "_" # order # space.Name
          : CompareAndSwap<where, type, order>, Requires<[hasMemoryOrdering] # where.Needs>;

    // Older targets cannot state an ordering, and have no clusters.
    if !ne(where, ClusterSpace) then
      defm INT_PTX_ATOM_CAS_ # type.Size # _old # space.Name
          : CompareAndSwap<where, type, "">, Requires<[Not<hasMemoryOrdering>]>;
  }

// ---- CUDA's atomicAdd_block, atomicAdd_system and their kin, on generic addresses -------------------

class ScopedUpdate<string name, string letter, list<Scalar> types, string kind = "i"> {
  string Name = name;
  string Letter = letter;
  list<Scalar> Types = types;
  string Kind = kind;
}

foreach scope = ["cta", "sys"] in {
  foreach update = !foreach(name, ["and", "or", "xor", "exch"], ScopedUpdate<name, "b", [I32, I64]>) #
                   !foreach(name, ["min", "max"], ScopedUpdate<name, "s", [I32, I64]>) #
                   !foreach(name, ["inc", "dec"], ScopedUpdate<name, "u", [I32]>) #
                   [ScopedUpdate<"add", "u", [I32, I64]>, ScopedUpdate<"add", "f", [F32, F64], "f">] in {
    defvar name = "int_nvvm_atomic_" # update.Name # "_gen_" # update.Kind # "_" # scope;
    def "" # name : Intrinsic<[!if(!eq(update.Kind, "f"), llvm_anyfloat_ty, llvm_anyint_ty)],
                              [llvm_anyptr_ty, same], [IntrArgMemOnly]>;
    foreach type = update.Types in {
      // Signed and unsigned sums are the same bits, but PTX has no 64-bit signed one.
      defvar spelt = !if(!eq(update.Name # type.Name, "addi32"), "s", update.Letter) # type.Size;
      foreach b = [type, type.Imm] in
        def INT_PTX_SATOM_ # !toupper(update.Name) # "_" # spelt # "_" # scope # "gen" # b.Letter
            : Plain<"atom." # scope # "." # update.Name # "." # spelt, [type],
                    (!cast<Intrinsic>(name) Address:$addr, b:$b)>,
              Requires<[hasAtomScope]>;
    }
  }

  defvar swap = "int_nvvm_atomic_cas_gen_i_" # scope;
  def "" # swap : Intrinsic<[llvm_anyint_ty], [llvm_anyptr_ty, same, same], [IntrArgMemOnly]>;
  foreach type = [I16, I32, I64] in
    foreach old = [type, type.Imm] in
      foreach new = [type, type.Imm] in
        let hasSideEffects = true in
          def INT_PTX_SATOM_CAS_b # type.Size # "_" # scope # "gen" # old.Letter # new.Letter
              : Plain<"atom." # scope # ".cas.b" # type.Size, [type],
                      (!cast<Intrinsic>(swap) Address:$addr, old:$old, new:$new)>,
                Requires<[!if(!eq(type, I16), hasAtomCas16, hasAtomScope)]>;
}
