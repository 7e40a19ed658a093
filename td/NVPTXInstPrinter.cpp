// The operand printers. An operand whose PrintMethod is "printX" is spelt by printX, and `${name:word}` in
// an asm string passes "word" as the Modifier. nvisel interprets this file: add a printer here and use it.

class NVPTXInstPrinter {
  // The operand's number chooses one of some spellings.
  void choose(const MCInst *MI, int OpNum, raw_ostream &O, ArrayRef<StringRef> Spellings) {
    O << Spellings[MI->getOperand(OpNum).getImm()];
  }

  // A spelling that is there if any of some bits is set.
  void flag(const MCInst *MI, int OpNum, raw_ostream &O, int64_t Bits, StringRef Spelling) {
    if (MI->getOperand(OpNum).getImm() & Bits)
      O << Spelling;
  }

  // An address is a base and an offset.
  void printMemOperand(const MCInst *MI, int OpNum, raw_ostream &O, StringRef Modifier = "") {
    const MCOperand &Offset = MI->getOperand(OpNum + 1);
    printOperand(MI, OpNum, O);
    if (Modifier == "add" || !Offset.isImm() || Offset.getImm()) {
      O << (Modifier == "add" ? ", " : "+");
      printOperand(MI, OpNum + 1, O);
    }
  }

  void printLdStCode(const MCInst *MI, int OpNum, raw_ostream &O, StringRef Modifier) {
    int64_t Code = MI->getOperand(OpNum).getImm();
    if (Modifier == "sem")
      choose(MI, OpNum, O, {"", "", ".relaxed", "", ".acquire", ".release", ".acq_rel", ".sc", ".volatile",
                            ".mmio.relaxed"});
    else if (Modifier == "scope")
      choose(MI, OpNum, O, {"", ".cta", ".cluster", ".gpu", ".sys", ""});
    else if (Modifier == "addsp" && Code == ADDRESS_SPACE_PARAM)
      O << ".param";
    else if (Modifier == "addsp")
      choose(MI, OpNum, O, {"", ".global", "", ".shared", ".const", ".local", "", ".shared::cluster"});
    else if (Modifier == "sign")
      choose(MI, OpNum, O, {"u", "s", "f", "b"});
    else
      llvm_unreachable("no such modifier");
  }

  void printAtomicCode(const MCInst *MI, int OpNum, raw_ostream &O, StringRef Modifier) {
    printLdStCode(MI, OpNum, O, Modifier);
  }

  // The low four bits are a rounding, and each bit above them a flag.
  void printCvtMode(const MCInst *MI, int OpNum, raw_ostream &O, StringRef Modifier) {
    const char *Roundings[] = {"", ".rni", ".rzi", ".rmi", ".rpi", ".rn", ".rz", ".rm", ".rp", ".rna", ".rs"};
    const char *Flags[] = {"ftz", "sat", "relu", "satfinite"};
    int64_t Mode = MI->getOperand(OpNum).getImm();
    if (Modifier == "base") {
      O << Roundings[Mode & 15];
      return;
    }
    for (int Bit = 0; Bit < 4; ++Bit)
      if (Modifier == Flags[Bit])
        return flag(MI, OpNum, O, 16 << Bit, "." + Modifier);
    llvm_unreachable("no such modifier");
  }

  // Six ordered or signed comparisons, the same six unordered or unsigned, then the two tests for NaN.
  void printCmpMode(const MCInst *MI, int OpNum, raw_ostream &O, StringRef Modifier) {
    if (Modifier == "FCmp")
      choose(MI, OpNum, O, {"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu",
                            "num", "nan"});
    else if (Modifier == "ICmp")
      choose(MI, OpNum, O, {"eq", "ne", "lt", "le", "gt", "ge", "eq", "ne", "lt", "le", "gt", "ge"});
    else if (Modifier == "IType")
      choose(MI, OpNum, O, {"b", "b", "s", "s", "s", "s", "b", "b", "u", "u", "u", "u"});
    else
      llvm_unreachable("no such modifier");
  }

  void printFTZFlag(const MCInst *MI, int OpNum, raw_ostream &O) { flag(MI, OpNum, O, -1, ".ftz"); }

  void printPrmtMode(const MCInst *MI, int OpNum, raw_ostream &O) {
    choose(MI, OpNum, O, {"", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"});
  }

  void printTmaReductionMode(const MCInst *MI, int OpNum, raw_ostream &O) {
    choose(MI, OpNum, O, {".add", ".min", ".max", ".inc", ".dec", ".and", ".or", ".xor"});
  }

  void printCTAGroup(const MCInst *MI, int OpNum, raw_ostream &O) {
    choose(MI, OpNum, O, {"", ".cta_group::1", ".cta_group::2"});
  }

  // The operand is the PTX version, which must say `.aligned` from 6.3 on.
  void printMmaCode(const MCInst *MI, int OpNum, raw_ostream &O, StringRef Modifier = "") {
    int64_t Version = MI->getOperand(OpNum).getImm();
    if (Modifier != "aligned")
      O << Version;
    else if (Version >= 63)
      O << ".aligned";
  }

  void printOffseti32imm(const MCInst *MI, int OpNum, raw_ostream &O) {
    if (int64_t Offset = MI->getOperand(OpNum).getImm())
      O << "+" << Offset;
  }

  void printHexu32imm(const MCInst *MI, int OpNum, raw_ostream &O) {
    O << formatHex(MI->getOperand(OpNum).getImm()) << "U";
  }

  // The operand counts a call's results, or its arguments.
  void printCallOperand(const MCInst *MI, int OpNum, raw_ostream &O, StringRef Modifier) {
    if (Modifier == "RetList")
      return flag(MI, OpNum, O, -1, " (retval0),");
    for (int Index = 0; Index < MI->getOperand(OpNum).getImm(); ++Index)
      O << (Index ? ", param" : "param") << Index;
  }

  void printProtoIdent(const MCInst *MI, int OpNum, raw_ostream &O) { printOperand(MI, OpNum, O); }
};
