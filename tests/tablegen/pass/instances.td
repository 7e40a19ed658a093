// A class used as a function. Equal arguments give the same record.

class Sum<int n> {
  int value = !if(!eq(n, 0), 0, !add(n, Sum<!sub(n, 1)>.value));
}
class Box<string text> { string Text = text; }

def results {
  int Ten = Sum<4>.value;
  bit Same = !eq(Box<"a">, Box<"a">);
  bit Other = !eq(Box<"a">, Box<"b">);
}
