// Operators on dags and records, and corners that random operands seldom reach.

class Node;
class Leaf : Node;
def op : Node;
def other : Node;
def x : Leaf;

class Dags<dag d> {
  dag Joined = !con(d, (? 3:$c), (op $d));
  dag Built = !dag(other, [x, ?], ["a", ?]);
  dag Renamed = !setdagname(!setdagarg(d, "b", "text"), 0, "z");
  dag Moved = !setdagop(d, other);
  dag Mapped = !foreach(each, (op:$top x, (op x:$y)), !subst(op, other, each));
  Node Operator = !getdagop<Node>(d);
  Leaf First = !getdagarg<Leaf>(d, 0);
  Leaf NoLeaf = !getdagarg<Leaf>(d, "b");
  string Second = !getdagname(d, 1);
  list<int> Kinds = [!isa<Leaf>(Operator), !isa<Leaf>(First), !isa<string>(d), !size(d), !empty(d)];
  string Shown = !repr(d);
}
def dags : Dags<(op x:$a, 2:$b)>;

class Corners<int zero, string text, list<int> list3> {
  int Skipped = !and(zero, !div(1, zero));
  int Wrapped = !add(0x7fffffffffffffff, 1, zero);
  int Bytes = !size(text);
  string Upper = !toupper(text);
  list<int> Sliced = list3[2...0, 1, [0, 0]] # list3[1,];
  int Chosen = !cond(zero: 1, !lt(zero, 1): 2, true: 3,);
  list<int> Kept = !listremove([1, zero, 0], [0]) # !listremove([0, 1], [zero, 1]);
  int Unset = !initialized(?);
  string Adjacent = "a" "b" # zero # x # unbound #;
  int 2fast = 0b11;
}
def corners : Corners<0, "straße", [5, 6, 7]>;
