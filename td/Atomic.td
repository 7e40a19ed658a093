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

// Space x register or constant. A 16-bit float has no immediates.
multiclass Update<string operation, Scalar type, SDNode op, list<Predicate> needs = []> {
  foreach space = atomicSpaces in
    foreach b = !if(!eq(type.Size, 16), [type], [type, type.Imm]) in
      def space.Name # b.Letter
          : Plain<"atom" # space.Where.Qualifier # "." # operation, [type],
                  (In<space.Where, op> Address:$addr, b:$b)>,
            Requires<space.Where.Needs # needs>;
}

let hasSideEffects = true in {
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
  defm INT_PTX_ATOM_ADD_F32 : Update<"add.f32", F32, atomic_load_fadd>;
  defm INT_PTX_ATOM_ADD_F64 : Update<"add.f64", F64, atomic_load_fadd, [hasAtomAddF64]>;
}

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

multiclass CompareAndSwap<string prefix, Scalar type, SDPatternOperator op> {
  foreach old = [type, type.Imm] in
    foreach new = [type, type.Imm] in
      def old.Letter # new.Letter
          : Plain<prefix # ".cas.b" # type.Size, [type], (op Address:$addr, old:$old, new:$new)> {
        let hasSideEffects = true;
      }
}

def hasOrderedSwap : Predicate<"Subtarget->since(70, 63)">;

foreach type = [I32, I64] in
  foreach space = atomicSpaces in {
    defvar where = space.Where;
    foreach order = ["monotonic", "acquire", "release", "acq_rel"] in
      defm INT_PTX_ATOM_CAS_ # type.Size # "_" # order # space.Name
          : CompareAndSwap<"atom." # !subst("monotonic", "relaxed", order) # where.Qualifier, type,
                           Swap<where, order>>,
            Requires<[hasOrderedSwap] # where.Needs>;

    // Older targets cannot state an ordering, and have no clusters.
    if !ne(where, ClusterSpace) then
      defm INT_PTX_ATOM_CAS_ # type.Size # _old # space.Name
          : CompareAndSwap<"atom" # where.Qualifier, type, Swap<where, "">>, Requires<[Not<hasOrderedSwap>]>;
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
    defm INT_PTX_SATOM_CAS_b # type.Size # "_" # scope # "gen"
        : CompareAndSwap<"atom." # scope, type, !cast<Intrinsic>(swap)>,
          Requires<[!if(!eq(type, I16), hasOrderedSwap, hasAtomScope)]>;
}
