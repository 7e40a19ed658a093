// @clear in input.ll computes a & ~b with two instructions. ANDN, in
// given.td, does it in one, but nothing selects it yet.
//
// A pattern is `def : Pat<SOURCE, RESULT>;`. The source is a tree of nodes,
// whose leaves have a type and a name. The result is a tree of instructions
// over those names. This one would select an addition:
//
//   def : Pat<(add i32:$a, i32:$b), (ADDi32rr $a, $b)>;
//
// Write one for ANDN. The nodes that you need are `and` and `not`.
