// What `!cast`, `!exists` and `!instances` see depends on when they are asked.

class Thing;
class Probe<string name> { bit Found = !exists<Thing>(name); }

multiclass Probes<bit found> {
  def _before { bit Found = found; }
  def _thing : Thing;
  def _after { bit Found = found; }
  if !exists<Thing>(NAME # "_thing") then
    def _seen;
  else
    def _unseen;
}

def early : Probe<"thing">;
def thing : Thing, Probe<"thing">;
def late : Probe<"thing">;
def wrong_class : Probe<"early">;
defm m : Probes<!exists<Thing>("m_thing")>;

foreach i = 0...2 in
  if !not(!exists<Thing>("once")) then
    def once : Thing { int Iteration = i; }

// An instance is made once, so it keeps the answer that its first user got.
class Asks<string name> { bit Found = Probe<name>.Found; }
def first_user : Asks<"between">;
def between : Thing;
def second_user : Asks<"between">;
