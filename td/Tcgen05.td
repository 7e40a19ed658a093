// tcgen05: the tensor memory of the sm_100 family, 128 lanes of 512 columns beside the tensor cores.
//
// Most instructions name a CTA group: 1 acts on this block's tensor memory, and 2 on a pair of blocks'.
// ptxas wants one group throughout a kernel. A tensor-memory pointer, addrspace(6), is always 32 bits.

// An intrinsic is named after its record, but for the parts of its name that hold an underscore.
class Tcgen05Intrinsic<list<LLVMType> parameters = [], string name = "">
    : Intrinsic<[], parameters, [IntrConvergent, IntrInaccessibleMemOrArgMemOnly], name>;

class Tcgen05<string mnemonic, string intrinsic, dag operands = (ops)>
    : Plain<"tcgen05." # mnemonic, [],
            !setdagop(operands, !cast<Intrinsic>("int_nvvm_tcgen05_" # intrinsic))>,
      Requires<[hasTcgen05Instructions]> {
  let isConvergent = true;
}

// A shape of `cp` (lanes x bits) with one of its multicast forms. 64 lanes must go to one of the two
// pairings of the four warps, and 32 lanes to all four. The other shapes take no multicast.
class CopyShape<string name, string shape, string multicast = ""> {
  string Name = name;
  string Text = shape # !if(!empty(multicast), "", "." # multicast);
  string Intrinsic = !subst("::", "_", !subst(".", "_", Text));
}
defvar copyShapes = [CopyShape<"128x256b", "128x256b">,
                     CopyShape<"4x256b", "4x256b">,
                     CopyShape<"128x128b", "128x128b">,
                     CopyShape<"64x128_1", "64x128b", "warpx2::02_13">,
                     CopyShape<"64x128_2", "64x128b", "warpx2::01_23">,
                     CopyShape<"32x128", "32x128b", "warpx4">];

foreach number = [1, 2] in {
  defvar cg = "cg" # number;
  defvar group = ".cta_group::" # number;

  // ---- cp, from shared memory: shape x source format. 6-bit and 4-bit elements are widened to bytes ---

  foreach shape = copyShapes in
    foreach format = ["", "b6x16_p32", "b4x16_p64"] in {
      defvar parts = !filter(part, ["cp", shape.Intrinsic, format, cg], !not(!empty(part)));
      def int_nvvm_tcgen05_ # !interleave(parts, "_")
          : Tcgen05Intrinsic<[llvm_tmem_ptr_ty, llvm_i64_ty], "llvm.nvvm.tcgen05." # !interleave(parts, ".")>;
      def TCGEN05_CP_ # shape.Name # format # "_" # cg
          : Tcgen05<"cp" # group # "." # shape.Text # !if(!empty(format), "", ".b8x16." # format),
                    !interleave(parts, "_"), (ops Address:$dst, I64:$descriptor)>;
    }

  // ---- shift moves rows down by one. Only the `a` targets have it -----------------------------------

  def int_nvvm_tcgen05_shift_down_ # cg : Tcgen05Intrinsic<[llvm_tmem_ptr_ty]>;
  let Predicates = [hasTcgen05Shift] in
    def TCGEN05_SHIFT_CG # number
        : Tcgen05<"shift" # group # ".down", "shift_down_" # cg, (ops Address:$rows)>;

  // ---- alloc and commit, through a generic or a shared pointer --------------------------------------

  foreach shared = [false, true] in {
    defvar pointer = !if(shared, llvm_shared_ptr_ty, llvm_ptr_ty);
    defvar variant = !if(shared, "shared_", "") # cg;
    defvar name = !if(shared, "_S64", "") # "_CG" # number;

    // Waits for $columns free columns, and writes their address to $slot.
    def int_nvvm_tcgen05_alloc_ # variant : Tcgen05Intrinsic<[pointer, llvm_i32_ty]>;
    def TCGEN05_ALLOC # name
        : Tcgen05<"alloc" # group # ".sync.aligned" # !if(shared, ".shared::cta", "") # ".b32",
                  "alloc_" # variant, (ops Address:$slot, I32:$columns)>;

    // Arrives on an mbarrier, or on one in each block of $mask, when earlier operations are done.
    defvar commit = "commit" # group # ".mbarrier::arrive::one" # !if(shared, ".shared::cluster", "");
    def int_nvvm_tcgen05_commit_ # variant : Tcgen05Intrinsic<[pointer]>;
    def TCGEN05_COMMIT # name : Tcgen05<commit # ".b64", "commit_" # variant, (ops Address:$mbar)>;
    def int_nvvm_tcgen05_commit_mc_ # variant : Tcgen05Intrinsic<[pointer, llvm_i16_ty]>;
    def TCGEN05_COMMIT # name # _MC
        : Tcgen05<commit # ".multicast::cluster.b64", "commit_mc_" # variant, (ops Address:$mbar, I16:$mask)>;
  }

  def int_nvvm_tcgen05_dealloc_ # cg : Tcgen05Intrinsic<[llvm_tmem_ptr_ty, llvm_i32_ty]>;
  def TCGEN05_DEALLOC_CG # number
      : Tcgen05<"dealloc" # group # ".sync.aligned.b32", "dealloc_" # cg, (ops I32:$start, I32:$columns)>;

  // Promises that this block will allocate no more.
  def int_nvvm_tcgen05_relinq_alloc_permit_ # cg : Tcgen05Intrinsic;
  def TCGEN05_RELINQ_CG # number
      : Tcgen05<"relinquish_alloc_permit" # group # ".sync.aligned", "relinq_alloc_permit_" # cg>;
}

// ---- ld and st, between tensor memory and registers: shape x repeats x packing -----------------------

// A pattern cannot name the lanes of a vector. So the lowering spreads them, and nvisel's stand-in finds
// these instructions by their names.
foreach count = [2, 4, 8, 16, 32, 64, 128] in {
  def v # count # i32 : VectorOf<count, i32>;
  def llvm_v # count # i32_ty : LLVMType<!cast<ValueType>("v" # count # "i32")>;
}

foreach shape = ["16x64b", "16x128b", "16x256b", "32x32b", "16x32bx2"] in {
  defvar words = !cond(!eq(shape, "16x128b"): 2, !eq(shape, "16x256b"): 4, true: 1);
  defvar split = !eq(shape, "16x32bx2");  // two halves, the second `$offset` columns on
  defvar place = !con((ins B32:$start), !if(split, (ins i64imm:$offset), (ins)));
  defvar placeTypes = [llvm_tmem_ptr_ty] # !if(split, [llvm_i64_ty], []<LLVMType>);
  defvar placeText = "[$start]" # !if(split, ", $offset", "");

  foreach repeats = !filter(n, [1, 2, 4, 8, 16, 32, 64, 128], !le(!mul(n, words), 128)) in {
    defvar count = !mul(repeats, words);
    defvar regs = Registers<"r", count, I32>;
    defvar data = !cast<LLVMType>("llvm_" # !if(!eq(count, 1), "", "v" # count) # "i32_ty");
    defvar name = shape # "_x" # repeats;
    defvar form = ".sync.aligned." # shape # ".x" # repeats;
    defvar properties = [IntrConvergent, IntrArgMemOnly]<IntrinsicProperty> #
                        !if(split, [ImmArg<ArgIndex<1>>], []<ImmArg>);

    // The last operand asks for two columns of 16 bits in each register.
    def int_nvvm_tcgen05_ld_ # name : Intrinsic<[data], placeTypes # [llvm_i1_ty],
                                                properties # [ImmArg<ArgIndex<!add(1, split)>>]>;
    def int_nvvm_tcgen05_st_ # name : Intrinsic<[], placeTypes # [data, llvm_i1_ty],
                                                properties # [ImmArg<ArgIndex<!add(2, split)>>]>;
    foreach packs = [false, true] in
      let isConvergent = true, Predicates = [hasTcgen05Instructions] in {
        def TCGEN05_LD_ # name # !if(packs, "_PACK", "")
            : Instruction<regs.Outs, place, "tcgen05.ld" # form # !if(packs, ".pack::16b", "") # ".b32 " #
                                            regs.Text # ", " # placeText # ";">;
        def TCGEN05_ST_ # name # !if(packs, "_UNPACK", "")
            : Instruction<(outs), !con(place, regs.Ins),
                          "tcgen05.st" # form # !if(packs, ".unpack::16b", "") # ".b32 " # placeText # ", " #
                          regs.Text # ";">;
      }
  }
}

// ---- Ordering ---------------------------------------------------------------------------------------

foreach access = ["ld", "st"] in {
  def int_nvvm_tcgen05_wait_ # access : Tcgen05Intrinsic;
  def tcgen05_wait_ # access : Tcgen05<"wait::" # access # ".sync.aligned", "wait_" # access>;
}

foreach side = ["before", "after"] in {
  defvar name = side # "_thread_sync";
  def int_nvvm_tcgen05_fence_ # name : Intrinsic<[], [], [IntrNoMem, IntrHasSideEffects]>;
  let isConvergent = false in def tcgen05_fence_ # name : Tcgen05<"fence::" # name, "fence_" # name>;
}
