// Inheritance, template arguments and late binding of fields.

class Unit;
class Part<int width, string suffix = ".b" # width, bit signed = false> {
  int Width = width;
  int Bytes = !div(Width, 8);
  string Suffix = suffix;
  bit Signed = signed;
  string Title = NAME # Suffix;
  Unit Owner = ?;
}
class Unit { list<Part> Parts = []; }
class Wide<int factor> : Part<!mul(32, factor)>;
class Tagged { string Suffix = ".tag"; int Tag; }

def plain : Part<16>;
def named : Part<signed = true, width = 8>;
def widened : Wide<2> { let Width = 128; }
def later_parent_wins : Wide<1>, Tagged;
def redeclared : Part<8> { int Bytes; code Body = [{ return "x"; }]; }
def unit : Unit { let Parts = [plain, named]; Unit Self = unit; }
def reader { int Sum = !add(plain.Bytes, widened.Bytes); Unit Unset = plain.Owner; }

// Both sides of a diamond set the shared base, and the later one counts.
class Left : Part<8> { int L = Width; }
class Right : Part<64> { int R = Width; }
def diamond : Left, Right;

deftype Sizes = list<int>;
let Signed = true, Width = 24 in {
  class Odd : Part<0> { Sizes All = [Width, Bytes]; }
  let Width = 40 in
  def inner_let_wins : Part<0>;
  def body_wins : Part<0> { let Width = 48; defvar half = !srl(Width, 1); int Half = half; }
}
def odd : Odd;

class Echo { list<string> Names = !foreach(i, [1, 2], NAME); }
def echo : Echo;
