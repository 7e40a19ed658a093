// Tensor copies: bulk copies of a box out of an array of one to five dimensions.
//
// A tensor map, made by the host, holds the array's shape and the box's. The instruction gives the map and
// the coordinates of the box. In tile mode the box is copied as it lies. In im2col mode, from 3d up, it is
// unrolled for a convolution, and a load takes an offset for each spatial dimension.
//
// The other axes (multicast, cache hint, pointer width) are those of BulkCopy.td.

// A rank and a mode, and the operands that come with them.
class Box<int rank, string mode> {
  defvar coordinates = Registers<"d", rank, I32>;
  defvar offsets = Registers<"offset", !if(!eq(mode, "im2col"), !sub(rank, 2), 0), I16>;

  int Rank = rank;
  string Mode = mode;
  string Suffix = "_" # mode # "_" # rank # "d";  // of an intrinsic
  string Dimensions = "_" # rank # "D";           // these two, of an opcode
  string Name = "_" # !toupper(mode);

  list<LLVMType> MapTypes = [llvm_ptr_ty] # !listsplat(llvm_i32_ty, rank);
  dag MapIns = !con((ins ADDR_base:$map), coordinates.Ins);
  dag Map = !con((ops iPTR:$map), coordinates.Leaves);
  string MapText = "[$map, " # coordinates.Text # "]";

  list<LLVMType> OffsetTypes = !listsplat(llvm_i16_ty, !size(offsets.Ins));
  dag OffsetIns = offsets.Ins;
  dag Offsets = offsets.Leaves;
  string OffsetText = !if(!empty(offsets.Ins), "", ", " # offsets.Text);
}

class ModesOf<int rank> { list<string> Names = !if(!lt(rank, 3), ["tile"], ["tile", "im2col"]); }

defset list<Box> boxes = {
  foreach rank = 1...5 in
    foreach mode = ModesOf<rank>.Names in def mode # "_" # rank # "d" : Box<rank, mode>;
}

// ---- Global to shared: box x pointer width x multicast x cache hint x CTA group ---------------------

// With `.cta_group::2` the mbarrier may be in the other block of a pair. The group is an operand.
def CtaGroup : FlagField<"CtaGroup", width = 2, values = ["none", "cta_group::1", "cta_group::2"]>;
def CTAGroupFlags : Operand<i32, "printCTAGroup">;

foreach box = boxes in {
  defvar intrinsic = "int_nvvm_cp_async_bulk_tensor_g2s" # box.Suffix;
  defvar operands = [llvm_shared_cluster_ptr_ty, llvm_shared_ptr_ty] # box.MapTypes # box.OffsetTypes #
                    [llvm_i16_ty, llvm_i64_ty];
  defvar flags = !range(!size(operands), !add(!size(operands), 3));
  def "" # intrinsic : CopyIntrinsic<operands # [llvm_i1_ty, llvm_i1_ty, llvm_i32_ty], flags,
                                     [Range<ArgIndex<flags[2]>, 0, 3>]>;
  defvar op = !cast<Intrinsic>(intrinsic);
  def : FlagWord<op, flags[0], [MultiCast]>;
  def : FlagWord<op, flags[1], [CacheHint]>;
  def : FlagWord<op, flags[2], [CtaGroup]>;

  foreach shared = sharedPointers in
    foreach multicast = multicasts in
      foreach hint = hints in {
        defvar name = "CP_ASYNC_BULK_TENSOR_G2S" # box.Dimensions # shared.Name # box.Name # multicast.Name #
                      hint.Name;
        def "" # name
            : Copy<!con((ins shared.Kind:$dst, shared.Kind:$mbar), box.MapIns, box.OffsetIns, multicast.Ins,
                        hint.Ins, (ins CTAGroupFlags:$group)),
                   "cp.async.bulk.tensor." # box.Rank # "d.shared::cluster.global." # box.Mode #
                   ".mbarrier::complete_tx::bytes" # multicast.Modifier # hint.Modifier # "$group [$dst], " #
                   box.MapText # ", [$mbar]" # box.OffsetText # multicast.Text # hint.Text>;

        defvar places = !con((ops shared.VT:$dst, shared.VT:$mbar), box.Map, box.Offsets);
        foreach group = !range(CtaGroup.Values) in
          def : Select<op, [places, multicast.Matched, hint.Matched, (ops multicast.Flag, hint.Flag, group)],
                       name, [places, multicast.Passed, hint.Passed, (ops group)],
                       !if(group, [hasCpAsyncBulkTensorCTAGroupSupport], [])>;
      }
}

// ---- The same loads, with their flags packed into one word ------------------------------------------

// One intrinsic a rank serves every mode. This is the only statement of the word's layout.
defvar loadFlags = [FlagField<"CacheHint", low = 0>,
                    FlagField<"MultiCast", low = 1>,
                    FlagField<"LoadMode", low = 2, width = 3, values = ["tile", "im2col"]>];

foreach rank = 1...5 in {
  defvar intrinsic = "int_nvvm_cp_async_bulk_tensor_gmem_to_smem_" # rank # "d";
  defvar modes = ModesOf<rank>.Names;
  defvar widest = !cast<Box>(!if(!lt(rank, 3), "tile_", "im2col_") # rank # "d");
  def "" # intrinsic : CopyIntrinsic<[llvm_i32_ty, llvm_shared_ptr_ty, llvm_shared_ptr_ty] # widest.MapTypes #
                                     widest.OffsetTypes # [llvm_i16_ty, llvm_i64_ty], flags = [0]>;
  def : FlagWord<!cast<Intrinsic>(intrinsic), 0, loadFlags, without = !if(!lt(rank, 3), ["im2col"], [])>;

  foreach mode = !range(modes) in
    foreach shared = sharedPointers in
      foreach multicast = multicasts in
        foreach hint = hints in {
          defvar box = !cast<Box>(modes[mode] # "_" # rank # "d");
          defvar word = Encode<loadFlags, [hint.On, multicast.On, mode]>.Word;
          assert !eq(Decode<loadFlags[2], word>.Value, mode), "the values are not in the order of the fields";

          // The offsets are there in tile mode too, and dropped.
          defvar unused = !dag(ops, !foreach(type, widest.OffsetTypes, (i16 srcvalue)), ?);
          defvar places = !con((ops shared.VT:$dst, shared.VT:$mbar), box.Map, box.Offsets);
          def : Select<!cast<Intrinsic>(intrinsic),
                       [(ops word), places, !if(!eq(box, widest), (ops), unused), multicast.Matched,
                        hint.Matched],
                       "CP_ASYNC_BULK_TENSOR_G2S" # box.Dimensions # shared.Name # box.Name # multicast.Name #
                       hint.Name,
                       [places, multicast.Passed, hint.Passed, (ops 0)]>;
        }
}

// ---- Shared to global, plain or reducing: box x pointer width x cache hint --------------------------

// A reduction combines each element with what global memory holds. Its number is an operand.
defvar reductions = ["add", "min", "max", "inc", "dec", "and", "or", "xor"];
def TMAReductionFlags : Operand<i32, "printTmaReductionMode">;

foreach box = boxes in {
  defvar operands = [llvm_shared_ptr_ty] # box.MapTypes # [llvm_i64_ty];
  foreach action = ["s2g"] # !foreach(reduction, reductions, "reduce_" # reduction) in {
    defvar intrinsic = "int_nvvm_cp_async_bulk_tensor_" # action # box.Suffix;
    def "" # intrinsic : CopyIntrinsic<operands # [llvm_i1_ty], flags = [!size(operands)]>;
    def : FlagWord<!cast<Intrinsic>(intrinsic), !size(operands), [CacheHint]>;
  }

  foreach shared = sharedPointers in
    foreach hint = hints in {
      defvar variant = box.Dimensions # shared.Name # box.Name # hint.Name;
      defvar route = ".async.bulk.tensor." # box.Rank # "d.global.shared::cta";
      defvar rest = "." # !subst("im2col", "im2col_no_offs", box.Mode) # ".bulk_group" # hint.Modifier # " " #
                    box.MapText # ", [$src]" # hint.Text;

      def CP_ASYNC_BULK_TENSOR_S2G # variant
          : Copy<!con((ins ADDR:$src), box.MapIns, hint.Ins), "cp" # route # rest>;
      def : Select<!cast<Intrinsic>("int_nvvm_cp_async_bulk_tensor_s2g" # box.Suffix),
                   [(ops (shared.VT addr:$src)), box.Map, hint.Matched, (ops hint.Flag)],
                   "CP_ASYNC_BULK_TENSOR_S2G" # variant, [(ops addr:$src), box.Map, hint.Passed]>;

      def CP_ASYNC_BULK_TENSOR_RED # variant
          : Copy<!con((ins shared.Kind:$src), box.MapIns, hint.Ins, (ins TMAReductionFlags:$op)),
                 "cp.reduce" # route # "${op}" # rest>;
      foreach number = !range(reductions) in {
        defvar reduction = reductions[number];
        def : Select<!cast<Intrinsic>("int_nvvm_cp_async_bulk_tensor_reduce_" # reduction # box.Suffix),
                     [(ops shared.VT:$src), box.Map, hint.Matched, (ops hint.Flag)],
                     "CP_ASYNC_BULK_TENSOR_RED" # variant, [(ops $src), box.Map, hint.Passed, (ops number)]>;
      }
    }
}

// ---- Prefetch into L2: box x cache hint -------------------------------------------------------------

foreach box = boxes in {
  defvar intrinsic = "int_nvvm_cp_async_bulk_tensor_prefetch" # box.Suffix;
  defvar operands = box.MapTypes # box.OffsetTypes # [llvm_i64_ty];
  def "" # intrinsic : CopyIntrinsic<operands # [llvm_i1_ty], flags = [!size(operands)]>;
  def : FlagWord<!cast<Intrinsic>(intrinsic), !size(operands), [CacheHint]>;

  foreach hint = hints in {
    defvar name = "CP_ASYNC_BULK_TENSOR_PREFETCH" # box.Dimensions # box.Name # hint.Name;
    def "" # name : Copy<!con(box.MapIns, box.OffsetIns, hint.Ins),
                         "cp.async.bulk.prefetch.tensor." # box.Rank # "d.L2.global." # box.Mode #
                         hint.Modifier # " " # box.MapText # box.OffsetText # hint.Text>;
    def : Select<!cast<Intrinsic>(intrinsic), [box.Map, box.Offsets, hint.Matched, (ops hint.Flag)],
                 name, [box.Map, box.Offsets, hint.Passed]>;
  }
}
