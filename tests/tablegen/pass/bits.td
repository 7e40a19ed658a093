// Bits, slices, and the symbols that stand for unset bits.

class Encoded<bits<3> opcode> {
  bits<12> Inst;
  bits<4> reg;
  bit flag;
  let Inst{11...9} = opcode;
  let Inst{8} = flag;
  let Inst{7-4} = reg;
  let Inst{0-1} = Inst{10, 9};
}
def open : Encoded<0b101>;
let reg<1...0> = 2 in
def partly : Encoded<3> { let flag = 1; }

def values {
  bits<4> Negative = -2;
  bits<6> Joined = { 0b10, Negative{1}, ?, 1, 0 };
  bits<3> FromInt = 0x2c{4...2};
  int Number = Negative;
  bits<1> One = true;
  bit Back = One;
  list<int> Widened = [0b11, 0b01];
  list<bits<2>> Narrowed = [3, 1];
}
