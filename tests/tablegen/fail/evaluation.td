class A<int i> { int j = !div(1, i); } // error: !div divides by zero
multiclass Inner<int i> {
  def _a : A<i>; // note: in field 'j' of 'x0_m_a'
}
multiclass Outer<int i> {
  defm _m : Inner<i>; // note: in this instantiation of multiclass 'Inner'
}
foreach i = [1, 0] in // note: in the iteration with i = 0
  defm x # i : Outer<i>; // note: in this instantiation of multiclass 'Outer'
// -----
class A;
class Uses<string name> { A Used = !cast<A>(name); } // error: record 'later' is not defined yet
def early : Uses<"later">; // note: in field 'Used' of 'early'
def later : A;
// -----
class A;
def other;
defvar a = !cast<A>("other"); // error: record 'other' has type '{}', not 'A'
// -----
class A { int i; int j = !add(i, 1); } // error: field 'i' is never set
def a : A; // note: in field 'j' of 'a'
// -----
class A<int i> { bits<2> b = i; } // error: 4 is not a value of type 'bits<2>'
def a : A<4>; // note: in field 'b' of 'a'
// -----
class A<list<int> l> { int i = l[2]; } // error: index 2 is outside a list of 2 elements
def : A<[0, 1]>; // note: in field 'i' of this anonymous record
// -----
class Pick<int i> { int value = !cond(!eq(i, 0): 1); } // error: no condition of this !cond is true
class A<int i> { int j = Pick<i>.value; } // note: in field 'value' of this instance of 'Pick'
def a : A<1>; // note: in field 'j' of 'a'
// -----
class Even<int i> { assert !not(!and(i, 1)), i # " is odd"; } // error: assertion failed: 3 is odd
def a : Even<2>;
def b : Even<3>; // note: in 'b'
// -----
multiclass M<int i> {
  assert i, "zero"; // error: assertion failed: zero
  def a;
}
defm m : M<0>; // note: in this instantiation of multiclass 'M'
// -----
multiclass M { def _a; }
let Cost = 1 in // error: there is no field 'Cost' to set
defm m : M; // note: in this instantiation of multiclass 'M'
// -----
def a;
def b;
defvar d = !con((a), (b)); // error: !con joins dags with different operators, a and b
// -----
def a { // error: this is nested too deeply, or is defined in terms of itself without end
  int i;
  int j = !add(i, 1);
  let i = j;
}
