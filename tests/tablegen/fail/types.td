def a { int i = "one"; } // error: field 'i' has type 'int', and cannot hold "one" of type 'string'
// -----
class A;
class B<A a>;
def x;
def b : B<x>; // error: template argument 'a' of 'B' has type 'A', and cannot be x of type '{}'
// -----
defvar l = [1, "two"]; // error: a list of 'int' cannot hold "two" of type 'string'
// -----
def a { string s = !add(1, 2) # "x"; } // error: expected a value of type 'string', but !add gives 'int'
// -----
defvar l = []; // error: this list needs a type, as in []<int>
// -----
defvar i = !add(1, "two"); // error: !add needs bit or bits or int here, not "two" of type 'string'
// -----
defvar i = !if(1, 2, "three"); // error: !if mixes type 'int' with "three" of type 'string'
// -----
defvar i = !foldl(0, ["a"], total, each, each); // error: !foldl starts with type 'int', but its step is a value of type 'string'
// -----
class A<int i> { int j = i.size; } // error: a value of type 'int' has no field 'size'
// -----
def a { bits<2> b; bit c = b{2}; } // error: a value of type 'bits<2>' has no bit 2
// -----
def a { bits<2> b; let b{0, 0} = 0; } // error: a bit of field 'b' is set twice
// -----
class A;
defset list<A> all = { // note: the defset is here
  def a; // error: 'a' is not a 'A', so it cannot join the defset
}
