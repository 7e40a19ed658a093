// Logic, shifts, and instructions that count or rearrange bits.

// ---- Logic ------------------------------------------------------------------------------------------

foreach op = [and, or, xor] in {
  defvar name = !toupper(!cast<string>(op));
  def name # "b1rr" : Plain<op # ".pred", [I1], (op I1:$a, I1:$b)>;
  foreach type = [I16, I32, I64] in
    foreach b = [type, type.Imm] in
      def name # "b" # type.Size # "r" # b.Letter : Plain<op # ".b" # type.Size, [type], (op type:$a, b:$b)>;

  // Lanes do not matter to logic. A vector constant arrives as the bits of an i32.
  foreach packed = [v2i16, v4i8] in {
    def : Pat<(op packed:$a, packed:$b), (!cast<Instruction>(name # "b32rr") $a, $b)>;
    def : Pat<(op packed:$a, (bitconvert (i32 imm:$b))), (!cast<Instruction>(name # "b32ri") $a, imm:$b)>;
  }
}

def NOT1 : Plain<"not.pred", [I1], (not I1:$a)>;
foreach type = [I16, I32, I64] in def NOT # type.Size : Plain<"not.b" # type.Size, [type], (not type:$a)>;

// ---- Shifts: the amount is always an i32 ------------------------------------------------------------

foreach type = [I16, I32, I64] in
  foreach by = [I32, I32.Imm] in {
    defvar form = type.Name # "r" # by.Letter;
    def SHL # form : Plain<"shl.b" # type.Size, [type], (shl type:$a, by:$by)>;
    def SRL # form : Plain<"shr.u" # type.Size, [type], (srl type:$a, by:$by)>;
    def SRA # form : Plain<"shr.s" # type.Size, [type], (sra type:$a, by:$by)>;
  }

// A funnel shift takes 32 bits out of the 64 of hi:lo. Its amount wraps at 32, or is clamped to 32.
multiclass Funnel<string mode, SDPatternOperator op> {
  foreach by = [I32, I32.Imm] in
    def "_" # by.Letter
        : Instruction<(outs B32:$dst), (ins B32:$lo, B32:$hi, by.Kind:$by),
                      "shf." # mode # ".b32 \t$dst, $lo, $hi, $by;",
                      [(set i32:$dst, (op i32:$hi, i32:$lo, (i32 by.Leaf:$by)))]>,
          Requires<[hasHWROT32]>;
}

foreach way = ["l", "r"] in {
  def int_nvvm_fsh # way # _clamp : IntegerFunction<3>;
  defm SHF_ # !toupper(way) # _WRAP : Funnel<way # ".wrap", !cast<SDNode>("fsh" # way)>;
  defm SHF_ # !toupper(way) # _CLAMP
      : Funnel<way # ".clamp", !cast<Intrinsic>("int_nvvm_fsh" # way # "_clamp")>;
}

// ---- Counts and fields ------------------------------------------------------------------------------

foreach type = [I32, I64] in {
  def CLZr # type.Size : Plain<"clz.b" # type.Size, [I32], (ctlz type:$a)>;
  def POPCr # type.Size : Plain<"popc.b" # type.Size, [I32], (ctpop type:$a)>;
  def BREV # type.Size : Plain<"brev.b" # type.Size, [type], (bitreverse type:$a)>;

  // $c bits of $a from bit $b up. Whether a shift and a mask are one is arithmetic, left to a stand-in.
  foreach sign = ["s", "u"] in
    def BFE_ # !toupper(sign) # type.Size # "rii"
        : Pure<(outs type.Kind:$d), (ins type.Kind:$a, i32imm:$b, i32imm:$c),
               "bfe." # sign # type.Size # " \t$d, $a, $b, $c;">;
}

// Puts $width bits of $value into $word at bit $start: this is how a lane of a v4i8 is set.
def bfi : SDNode<"NVPTXISD::BFI", Uniform<4, SDTCisVT<0, i32>>>;
foreach value = [I32, I32.Imm] in
  foreach start = [I32, I32.Imm] in
    def BFI_B32 # value.Letter # "r" # start.Letter # "i"
        : Plain<"bfi.b32", [I32], (bfi value:$value, I32:$word, start:$start, I32.Imm:$width)>;

// ---- Byte permutation -------------------------------------------------------------------------------

// Each hex digit of the selector $c picks one of the eight bytes of $b:$a. Mode 0 is that general form.
def prmt : SDNode<"NVPTXISD::PRMT", Uniform<4, SDTCisVT<0, i32>>>;
def PrmtMode : Operand<i32, "printPrmtMode">;
def Selector : Immediate<Operand<i32, "printHexu32imm">, imm>;

foreach b = [I32, I32.Imm] in
  foreach c = [I32, Selector] in
    def PRMT_B32r # b.Letter # c.Letter
        : Pure<(outs B32:$d), (ins B32:$a, b.Kind:$b, c.Kind:$c, PrmtMode:$mode),
               "prmt.b32$mode \t$d, $a, $b, $c;">;

def : Pat<(prmt i32:$a, i32:$b, imm:$c, 0), (PRMT_B32rri $a, $b, imm:$c, 0)>;
def : Pat<(prmt i32:$a, imm:$b, imm:$c, 0), (PRMT_B32rii $a, imm:$b, imm:$c, 0)>;
def : Pat<(prmt i32:$a, imm:$b, i32:$c, 0), (PRMT_B32rir $a, imm:$b, $c, 0)>;

def : Pat<(bswap i32:$a), (PRMT_B32rii $a, 0, 0x0123, 0)>;
def : Pat<(bswap v2i16:$a), (PRMT_B32rii $a, 0, 0x2301, 0)>;

// The modes, in the order of their numbers. Those from rc8 on read one word only.
defvar permuteModes = ["", "_f4e", "_b4e", "_rc8", "_ecl", "_ecr", "_rc16"];
foreach mode = !range(permuteModes) in {
  defvar name = !strconcat("int_nvvm_prmt", permuteModes[mode]);
  def "" # name : PureIntrinsic<[llvm_i32_ty], !listsplat(llvm_i32_ty, !if(!lt(mode, 3), 3, 2))>;
  defvar op = !cast<Intrinsic>(name);
  if !lt(mode, 3) then
    def : Pat<(op i32:$a, i32:$b, i32:$c), (PRMT_B32rrr $a, $b, $c, mode)>;
  else
    def : Pat<(op i32:$a, i32:$c), (PRMT_B32rir $a, 0, $c, mode)>;
}
