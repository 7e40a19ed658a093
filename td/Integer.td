// Integer arithmetic on 16, 32 and 64 bits. There are no 8-bit registers: lowering widens i8 to i16.

// One operation at each width, in each form. A form has a letter an operand: `r`egister or `i`mmediate.
multiclass IntegerBinary<string mnemonic, SDNode op, list<string> forms = ["rr", "ri"],
                         list<Scalar> types = [I16, I32, I64]> {
  foreach type = types in
    foreach a = [type, type.Imm] in
      foreach b = [type, type.Imm] in
        if !ge(!find(!interleave(forms, " "), a.Letter # b.Letter), 0) then
          def type.Name # a.Letter # b.Letter : Plain<mnemonic # type.Size, [type], (op a:$a, b:$b)>;
}

// Lowering moves a constant to the right where it can, and turns x - 1 into x + -1.
defm ADD : IntegerBinary<"add.s", add>;
defm SUB : IntegerBinary<"sub.s", sub, ["rr", "ir"]>;
defm MULT : IntegerBinary<"mul.lo.s", mul>;

foreach sign = ["s", "u"] in {
  defvar letter = !toupper(sign);
  defm MULTH # letter : IntegerBinary<"mul.hi." # sign, !cast<SDNode>("mulh" # sign)>;
  foreach name = ["div", "rem"] in
    defm letter # !toupper(name)
        : IntegerBinary<name # "." # sign, !cast<SDNode>(sign # name), ["rr", "ri", "ir"]>;
  foreach name = ["min", "max"] in {
    defvar op = !cast<SDNode>(sign # name);
    defm letter # !toupper(name) : IntegerBinary<name # "." # sign, op>;
    def letter # !toupper(name) # "16x2"
        : Plain<name # "." # sign # "16x2", [I16x2], (op I16x2:$a, I16x2:$b)>, Since<90, 80>;
  }
}
def ADD16x2 : Plain<"add.s16x2", [I16x2], (add I16x2:$a, I16x2:$b)>, Since<90, 80>;

foreach type = [I16, I32, I64] in {
  def NEG_S # type.Size : Plain<"neg.s" # type.Size, [type], (ineg type:$a)>;
  def ABS_S # type.Size : Plain<"abs.s" # type.Size, [type], (abs type:$a)>;
}

// Sums wider than 64 bits: `.cc` sets the carry flag, and `addc` and `subc` take it in.
let hasSideEffects = true, Predicates = [hasPTX<43>] in {
  defm ADDCC : IntegerBinary<"add.cc.s", addc, types = [I64]>;
  defm ADDCCC : IntegerBinary<"addc.cc.s", adde, types = [I64]>;
  defm SUBCC : IntegerBinary<"sub.cc.s", subc, ["rr", "ir"], [I64]>;
  defm SUBCCC : IntegerBinary<"subc.cc.s", sube, ["rr", "ri", "ir"], [I64]>;
}

// ---- Patterns of more than one node -----------------------------------------------------------------

// a * b + c. A product that is needed elsewhere stays a multiplication, or it would be done twice.
def private_mul : PatFrag<(ops node:$a, node:$b), (mul node:$a, node:$b), "return N->hasOneUse();">;

foreach type = [I16, I32, I64] in
  foreach b = [type, type.Imm] in
    foreach c = [type, type.Imm] in
      def MAD # type.Size # "r" # b.Letter # c.Letter
          : Instruction<(outs type.Kind:$dst), (ins type.Kind:$a, b.Kind:$b, c.Kind:$c),
                        "mad.lo.s" # type.Size # " \t$dst, $a, $b, $c;",
                        [(set type.VT:$dst, (add (private_mul type.VT:$a, b.Leaf:$b), c.Leaf:$c))]>,
            Requires<[hasOptEnabled]>;

// The full product of two narrow values. Lowering makes these nodes from a product of extensions, which
// is what indexing an array with an int comes to.
def SDTMulWide : SDTypeProfile<1, 2, [SDTCisInt<0>, SDTCisInt<1>, SDTCisSameAs<1, 2>]>;

multiclass WideProduct<string sign, SDNode op> {
  foreach widths = [[I16, I32], [I32, I64]] in {
    defvar narrow = widths[0];
    defvar wide = widths[1];
    defvar mnemonic = "mul.wide." # sign # narrow.Size;
    def "" # wide.Size : Plain<mnemonic, [wide], (op narrow:$a, narrow:$b)>;
    def "" # wide.Size # "Imm" : Plain<mnemonic, [wide], (op narrow:$a, narrow.Imm:$b)>;
  }
}

def mul_wide_signed : SDNode<"NVPTXISD::MUL_WIDE_SIGNED", SDTMulWide>;
defm MULWIDES : WideProduct<"s", mul_wide_signed>;
def mul_wide_unsigned : SDNode<"NVPTXISD::MUL_WIDE_UNSIGNED", SDTMulWide>;
defm MULWIDEU : WideProduct<"u", mul_wide_unsigned>;
