// `!instances` sorts by name, with digits as numbers.

class Reg;
class Snapshot { list<Reg> All = !instances<Reg>(); }

foreach i = [10, 9, 1] in
  def r # i : Reg;
defvar first = !instances<Reg>("^r[[:digit:]]$");
def before : Snapshot;
def acc : Reg;
def after : Snapshot { list<Reg> First = first; }
