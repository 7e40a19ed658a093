// Moves: constants and addresses into registers, and packing registers together or taking them apart.

class Move<string type, RegisterClass registers, DAGOperand source>
    : Pure<(outs registers:$dst), (ins source:$src), "mov." # type # " \t$dst, $src;"> {
  let isAsCheapAsAMove = true;
}

// What a copy between virtual registers, as for a phi, becomes.
def IMOV1r : Move<"pred", B1, B1>;
def MOV16r : Move<"b16", B16, B16>;
foreach registers = [B32, B64, B128] in
  def IMOV # registers.Size # "r" : Move<"b" # registers.Size, registers, registers>;

// A constant that no pattern took as an immediate is put in a register.
foreach type = [I1, I16, I32, I64, F16, BF16, F32, F64] in
  def !cond(!eq(type, BF16): "BF", type.VT.isFP: "F", true: "I") # "MOV" # type.Size # "i"
      : Move<!if(!eq(type, I1), "pred", "b" # type.Size), type.Registers, type.Imm.Kind> {
    let Pattern = [(set type.VT:$dst, type.Imm.Leaf:$src)];
  }

// A bitcast needs no instruction, since all types of one size share their registers.
foreach registers = [B16, B32, B64] in
  foreach to = registers.RegTypes in
    foreach from = !filter(type, registers.RegTypes, !ne(type, to)) in
      def : Pat<(to (bitconvert from:$a)), (to registers:$a)>;

// ---- Addresses --------------------------------------------------------------------------------------

// A `Target` node is final: it is printed as an operand, and not selected in its turn.
def global_symbol : SDNodeXForm<globaladdr,
  "return CurDAG->getTargetGlobalAddress(N->getGlobal(), SDLoc(N), N->getValueType(0), N->getOffset());">;
def named_symbol : SDNodeXForm<externalsym,
  "return CurDAG->getTargetExternalSymbol(N->getSymbol(), N->getValueType(0));">;
def stack_slot : SDNodeXForm<frameindex,
  "return CurDAG->getTargetFrameIndex(N->getIndex(), N->getValueType(0));">;

foreach type = [I32, I64] in {
  defvar wide = !eq(type, I64);
  defvar move = !cast<Instruction>("IMOV" # type.Size # "i");
  def : Pat<(type.VT globaladdr:$symbol), (move (global_symbol $symbol))>;
  def : Pat<(type.VT externalsym:$symbol), (move (named_symbol $symbol))>;

  // A function's allocas lie in one array, its depot.
  def MOV_DEPOT_ADDR # !if(wide, "_64", "")
      : Pure<(outs type.Kind:$d), (ins i32imm:$num), "mov.b" # type.Size # " \t$d, __local_depot$num;">;
  defvar lea = "LEA_ADDRi" # !if(wide, "64", "");
  def "" # lea : Pure<(outs type.Kind:$dst), (ins ADDR:$addr), "add.u" # type.Size # " \t$dst, ${addr:add};">;
  def : Pat<(type.VT frameindex:$slot), (!cast<Instruction>(lea) (stack_slot $slot), 0)>;
}

// ---- Pairs: the first of `{low, high}` is the less significant --------------------------------------

foreach sizes = [[B16, B32], [B32, B64], [B64, B128]] in {
  defvar part = sizes[0];
  defvar whole = sizes[1];
  defvar mov = "mov.b" # whole.Size;
  let Predicates = !if(!eq(whole, B128), [hasSM<70>, hasPTX<83>], []<Predicate>) in {
    def V2I # part.Size # "toI" # whole.Size
        : Pure<(outs whole:$d), (ins part:$s1, part:$s2), mov # " \t$d, {{$s1, $s2}};">;
    def "I" # whole.Size # "toV2I" # part.Size
        : Pure<(outs part:$d1, part:$d2), (ins whole:$s), mov # " \t{{$d1, $d2}}, $s;">;
  }
}

// One half alone. From PTX 7.1 the other half can go to the sink `_`; before, it needs a register.
foreach sizes = [[B16, B32], [B32, B64]] in
  foreach half = ["L", "H"] in {
    defvar part = sizes[0];
    defvar whole = sizes[1];
    defvar name = "I" # whole.Size # "toI" # part.Size # half;
    defvar pair = !if(!eq(half, "L"), "$d, OTHER", "OTHER, $d");
    def name # "_Sink" : Pure<(outs part:$d), (ins whole:$s),
                              "mov.b" # whole.Size # " \t{{" # !subst("OTHER", "_", pair) # "}}, $s;">,
                         Requires<[hasPTX<71>]>;
    def "" # name : Pure<(outs part:$d), (ins whole:$s),
                         "{{ .reg .b" # part.Size # " tmp; mov.b" # whole.Size #
                         " {" # !subst("OTHER", "tmp", pair) # "}, $s; }}">;
  }

foreach sink = ["_Sink", ""] in
  let Predicates = [!if(!empty(sink), Not<hasPTX<71>>, hasPTX<71>)] in {
    defvar low16 = !cast<Instruction>("I32toI16L" # sink);
    defvar high16 = !cast<Instruction>("I32toI16H" # sink);
    defvar low32 = !cast<Instruction>("I64toI32L" # sink);
    defvar high32 = !cast<Instruction>("I64toI32H" # sink);

    foreach pair = [v2i16, v2f16, v2bf16, v2f32] in {
      def : Pat<(extractelt pair:$a, 0), !if(!eq(pair, v2f32), (low32 $a), (low16 $a))>;
      def : Pat<(extractelt pair:$a, 1), !if(!eq(pair, v2f32), (high32 $a), (high16 $a))>;
    }
    def : Pat<(i16 (trunc (srl i32:$a, (i32 16)))), (high16 $a)>;
    def : Pat<(i32 (trunc (srl i64:$a, (i32 32)))), (high32 $a)>;
    def : Pat<(bswap i64:$a), (V2I32toI64 (PRMT_B32rii (high32 $a), 0, 0x0123, 0),
                                          (PRMT_B32rii (low32 $a), 0, 0x0123, 0))>;
  }

foreach pair = [v2i16, v2f16, v2bf16, v2f32] in
  def : Pat<(pair (build_vector pair.ElementType:$low, pair.ElementType:$high)),
            !if(!eq(pair, v2f32), (V2I32toI64 $low, $high), (V2I16toI32 $low, $high))>;

// Two words make an i64, for v2i32 is not a legal type.
def pack : SDNode<"NVPTXISD::BUILD_VECTOR", SDTypeProfile<1, 2>>;
def : Pat<(i64 (pack i32:$low, i32:$high)), (V2I32toI64 $low, $high)>;

// The words of a double.
def int_nvvm_lohi_i2d : PureIntrinsic<[llvm_double_ty], [llvm_i32_ty, llvm_i32_ty]>;
foreach half = ["lo", "hi"] in def int_nvvm_d2i_ # half : PureIntrinsic<[llvm_i32_ty], [llvm_double_ty]>;
def : Pat<(int_nvvm_d2i_lo f64:$a), (I64toI32L $a)>;
def : Pat<(int_nvvm_d2i_hi f64:$a), (I64toI32H $a)>;
def : Pat<(int_nvvm_lohi_i2d i32:$low, i32:$high), (V2I32toI64 $low, $high)>;
