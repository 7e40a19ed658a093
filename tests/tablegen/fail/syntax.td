def a { string s = "open; } // error: this string has no closing quote on its line
// -----
def a { string s = "\q"; } // error: a string's only escapes are \\, \', \", \t and \n
// -----
def a { code c = [{ open; } // error: this code block is never closed
// -----
/* open /* inner */ // error: this comment is never closed
// -----
def a { int i = 18446744073709551616; } // error: this number does not fit in 64 bits
// -----
def a { int i = 1 } // error: expected ';', found '}'
// -----
def a { int i = @; } // error: expected a value, found '@'
// -----
def a { int in = 1; } // error: expected a field name, found 'in'
// -----
def a { int i = !plus(1, 2); } // error: there is no operator '!plus'
// -----
def a {}; // error: no ';' may follow the '}' of a body
// -----
define void @f() // error: expected a statement such as 'class', 'def', 'defm' or 'let', found 'define'
// -----
foreach i = [1] in { // error: this '{' has no closing '}'
  def a;
// -----
def op;
def a { dag d = (op op:x); } // error: expected a name such as $x, found 'x'
// -----
#ifdef A // error: this conditional has no #endif in its file
// -----
#endif // error: #endif has no #ifdef or #ifndef before it
// -----
#ifdef A
#else // note: the first is here
#else // error: a conditional has a second #else
#endif
// -----
#define A 1 // error: only a comment may follow #define
// -----
include nothing // error: expected a file name in quotes after 'include'
// -----
foreach i = [1] in
  class A; // error: a class cannot be defined inside a 'foreach' or an 'if'
// -----
multiclass M {} // error: the body of a multiclass cannot be empty
