def a { int i = j; } // error: 'j' is not defined
// -----
def a; // note: the first definition is here
def a; // error: 'a' is already defined
// -----
class A { int i; } // note: it is here
class A; // error: class 'A' is already defined
// -----
multiclass M { def a; }
def b : M; // error: there is no class 'M'; it is a multiclass, so use 'defm'
// -----
class A;
defm b : A; // error: there is no multiclass 'A'; it is a class, so use 'def'
// -----
class A;
def a : A, A; // error: this already derives from 'A'
// -----
def a { let i = 1; } // error: there is no field 'i' to set
// -----
def a { int i; let i = i; } // error: field 'i' is set to itself
// -----
def a;
defvar a = 1; // error: 'a' is already a record or a global variable
// -----
def a { int i; list<int> l = !foreach(i, [1], i); } // error: 'i' is already defined
// -----
class A<int i, int j>; // note: it is declared here
def a : A<1>; // error: template argument 'j' of 'A' has no value
// -----
class A<int i>;
def a : A<1, 2>; // error: too many template arguments: 'A' takes 1
// -----
class A<int i, int j = 0>;
def a : A<1, i = 2>; // error: template argument 'i' is given twice
// -----
class A<int i, int j = 0>;
def a : A<j = 1, 2>; // error: a positional template argument cannot follow a named one
// -----
class Instruction { int AddedComplexity; }
def a : Instruction { let AddedComplexty = 1; } // error: there is no field 'AddedComplexty' to set; did you mean 'AddedComplexity'?
// -----
def hasPTX80;
defvar p = hasPtX80; // error: 'hasPtX80' is not defined; did you mean 'hasPTX80'?
// -----
class A { int size; }
foreach size = [1] in
  let size = size in // error: field 'size' is set to itself: the loop variable needs another name
    def a : A;
