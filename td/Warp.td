// Exchanges among the 32 lanes of a warp. $lanes is a mask of the lanes that take part.

class WarpIntrinsic<list<Scalar> results, list<Scalar> parameters = []>
    : Intrinsic<!foreach(type, results, type.IR), !foreach(type, parameters, type.IR),
                [IntrConvergent, IntrInaccessibleMemOnly]>;

class WarpInstruction<string mnemonic, list<Ty> results, dag source, dag operands = source>
    : Plain<mnemonic, results, source, operands> {
  let isConvergent = true;
}

// The intrinsic takes the mask first, but PTX prints it last.
class Masked<string mnemonic, list<Ty> results, string intrinsic, Arg lanes, dag operands>
    : WarpInstruction<mnemonic, results,
                      !setdagop(!con((ops lanes:$lanes), operands), !cast<Intrinsic>(intrinsic)),
                      !con(operands, (ops lanes:$lanes))>;

defvar wordForms = [I32, I32.Imm];

// ---- Shuffles: mode x type x predicate x a register or a constant for each control operand ----------

// Each lane reads the $value of another. The predicate says whether that lane lay within $clamp.
foreach mode = ["up", "down", "bfly", "idx"] in
  foreach type = [I32, F32] in
    foreach results = [[type], [type, I1]] in {
      defvar variant = mode # "_" # type.Name # !if(!eq(!size(results), 2), "p", "");
      def int_nvvm_shfl_sync_ # variant : WarpIntrinsic<results, [I32, type, I32, I32]>;
      def int_nvvm_shfl_ # variant : WarpIntrinsic<results, [type, I32, I32]>;

      foreach offset = wordForms in
        foreach clamp = wordForms in {
          defvar name = !toupper(variant) # "_" # offset.Letter # clamp.Letter;
          defvar operands = (ops type:$value, offset:$offset, clamp:$clamp);
          foreach lanes = wordForms in
            def SHFL_SYNC_ # name # lanes.Letter
                : Masked<"shfl.sync." # mode # ".b32", results, "int_nvvm_shfl_sync_" # variant, lanes,
                         operands>,
                  Since<30, 60>;
          def SHFL_ # name : WarpInstruction<"shfl." # mode # ".b32", results,
                                             !setdagop(operands,
                                                       !cast<Intrinsic>("int_nvvm_shfl_" # variant))>,
                             Requires<[hasSM<30>, hasUnsyncedWarpInstructions]>;
        }
    }

// ---- Votes ------------------------------------------------------------------------------------------

// Whether all, any, or all or none of the lanes say yes; a ballot has a bit for each.
foreach mode = ["all", "any", "uni", "ballot"] in {
  defvar type = !if(!eq(mode, "ballot"), I32, I1);
  defvar suffix = mode # !if(!eq(mode, "ballot"), ".b32", ".pred");
  defvar name = "int_nvvm_vote_" # mode;

  def name # "_sync" : WarpIntrinsic<[type], [I32, I1]>;
  foreach lanes = wordForms in
    def VOTE_SYNC_ # !toupper(mode) # lanes.Letter
        : Masked<"vote.sync." # suffix, [type], name # "_sync", lanes, (ops I1:$vote)>, Since<30, 60>;

  def "" # name : WarpIntrinsic<[type], [I1]>;
  def VOTE_ # !toupper(mode) : WarpInstruction<"vote." # suffix, [type], (!cast<Intrinsic>(name) I1:$vote)>,
                               Requires<[hasUnsyncedWarpInstructions]>;
}

def int_nvvm_activemask : WarpIntrinsic<[I32]>;
def ACTIVEMASK : WarpInstruction<"activemask.b32", [I32], (int_nvvm_activemask)>, Since<30, 62>;

// Picks one lane: all learn its number, and it alone gets a true predicate.
def int_nvvm_elect_sync : WarpIntrinsic<[I32, I1], [I32]>;
foreach lanes = wordForms in
  def INT_ELECT_SYNC_ # !toupper(lanes.Letter)
      : WarpInstruction<"elect.sync", [I32, I1], (int_nvvm_elect_sync lanes:$lanes)>, Since<90, 80>;

// `any` gives the lanes that hold the same value as this one, and `all` whether every lane does.
foreach type = [I32, I64] in
  foreach mode = ["any", "all"] in {
    defvar p = !if(!eq(mode, "all"), "p", "");
    defvar results = !if(!empty(p), [I32], [I32, I1]);
    defvar name = "int_nvvm_match_" # mode # "_sync_" # type.Name # p;
    def "" # name : WarpIntrinsic<results, [I32, type]>;
    foreach value = [type, type.Imm] in
      foreach lanes = wordForms in
        def MATCH_ # !toupper(mode # p) # _SYNC_ # type.Size # value.Letter # lanes.Letter
            : Masked<"match." # mode # ".sync.b" # type.Size, results, name, lanes, (ops value:$value)>,
              Since<70, 60>;
  }

// ---- Reductions -------------------------------------------------------------------------------------

class Reduction<string name, string operation, Scalar type>
    : WarpInstruction<"redux.sync." # operation, [type],
                      (!cast<Intrinsic>("int_nvvm_redux_sync_" # name) type:$value, I32:$lanes)>;

foreach row = [["add", "add.s32"], ["min", "min.s32"], ["max", "max.s32"], ["umin", "min.u32"],
               ["umax", "max.u32"], ["and", "and.b32"], ["or", "or.b32"], ["xor", "xor.b32"]] in {
  def int_nvvm_redux_sync_ # row[0] : WarpIntrinsic<[I32], [I32, I32]>;
  def REDUX_SYNC_ # !toupper(row[0]) : Reduction<row[0], row[1], I32>, Since<80, 70>;
}

foreach extreme = ["min", "max"] in
  foreach modifiers = ["", ".abs", ".NaN", ".abs.NaN"] in {
    defvar name = "f" # extreme # !subst(".", "_", modifiers);
    def int_nvvm_redux_sync_ # name : WarpIntrinsic<[F32], [F32, I32]>;
    def REDUX_SYNC_ # !toupper(name) : Reduction<name, extreme # modifiers # ".f32", F32>,
                                       Requires<[hasFloatRedux]>;
  }

// ---- Warp groups: four warps that work as one -------------------------------------------------------

// Gives registers back to the block, or waits to get more.
foreach action = ["inc", "dec"] in {
  defvar name = "int_nvvm_setmaxnreg_" # action # "_sync_aligned_u32";
  def "" # name : Intrinsic<[], [llvm_i32_ty], [IntrConvergent, IntrNoMem, IntrHasSideEffects,
                                                ImmArg<ArgIndex<0>>, Range<ArgIndex<0>, 24, 257>]>;
  def INT_SET_MAXNREG_ # !toupper(action)
      : WarpInstruction<"setmaxnreg." # action # ".sync.aligned.u32", [],
                        (!cast<Intrinsic>(name) Literal:$count)>,
        Requires<[hasSetMaxNReg]>;
}

// The ordering around `wgmma.mma_async`, which itself is written as inline assembly.
foreach action = ["fence", "commit_group", "wait_group"] in {
  defvar mnemonic = "wgmma." # action # ".sync.aligned";
  defvar name = "int_nvvm_" # !subst(".", "_", mnemonic);
  defvar waits = !eq(action, "wait_group");
  def "" # name : Intrinsic<[], !if(waits, [llvm_i64_ty], []),
                            [IntrConvergent] # !if(waits, [ImmArg<ArgIndex<0>>], []),
                            "llvm.nvvm." # mnemonic>;
  def !toupper(name)
      : WarpInstruction<mnemonic, [], !setdagop(!if(waits, (ops Immediate<i64imm, timm>:$pending), (ops)),
                                                !cast<Intrinsic>(name))>,
        Requires<[hasWgmma]>;
}
