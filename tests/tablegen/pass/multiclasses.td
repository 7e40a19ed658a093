// Names, nesting, and the order in which a `let` applies.

class Op<string text> { string Text = text; int Cost = 0; }
class Costly<int cost> { int Extra = cost; }

multiclass Forms<string text, bit immediate = true> {
  def rr : Op<text # " r, r"> { let Cost = 1; }
  if immediate then
    def ri : Op<text # " r, i">;
  else {
    defvar own = "no_" # NAME;
    def own : Op<"none">;
  }
  def alias_ # NAME { Op Target = !cast<Op>(NAME # "rr"); }
}
multiclass Widths<string text> {
  foreach width = [16, 32] in
    defm _b # width : Forms<text # ".b" # width, !gt(width, 16)>;
}
multiclass Both<string text> : Forms<text>, Widths<text>;

defm ADD : Both<"add">;

multiclass Pair<Op first> {
  def _a : Op<"a">;
  def _b : Op<first.Text # "b">;
}
// The argument names a record that the same `defm` makes.
let Cost = 7 in
defm P : Pair<!cast<Op>("P_a")>, Costly<3>;

defset list<Op> Loops = {
  foreach i = 0...1 in
    foreach j = {3-2, 5} in
      if !ne(j, 3) then
        def L # i # _ # j : Op<"l" # !add(i, j)>;
}
def all { list<Op> Members = Loops; }

// A loop variable captures every reference to a field of its name, even one in a class.
class Sized { int size = 1; int Double = !mul(size, 2); }
multiclass Indirect { def _sized : Sized; }
foreach size = [8] in {
  def captured : Sized { int Own = size; }
  defm captured : Indirect;
}
