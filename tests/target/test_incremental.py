"""After any edit, rereading only what it can reach gives what a first reading gives, errors included."""

import gc
import os
import random
import re
import weakref

import pytest
from target.toy import HERE, write

from nvisel import Options, compile_ir
from nvisel.diagnostics import NviselError
from nvisel.files import Files
from nvisel.tablegen.incremental import Reading
from nvisel.target import loading
from nvisel.target.loading import Loader, builtin_target, load_description
from nvisel.target.store import rebuilding
from nvisel.target.store.frozen import Frozen
from nvisel.target.subtarget import Subtarget

EDITS = int(os.environ.get("NVISEL_TEST_EDITS", 150))
"""For each seed."""

PRELUDE = """\
class Instruction {
  string AsmString = ""; int CodeSize = 0; list<dag> Pattern = []; list<Predicate> Predicates = [];
}
class Pattern<dag from, dag to> { dag PatternToMatch = from; list<dag> ResultInstrs = [to]; }
class SDTypeProfile<int n> { int NumOperands = n; }
class SDNode<string name> { string Opcode = name; SDTypeProfile TypeProfile = SDTypeProfile<2>; }
class PatFrags<dag body> { list<dag> Fragments = [body]; }
class Intrinsic { string TargetPrefix = ""; string LLVMName = ""; }
def node : SDNode<"ISD::ADD">;
"""

# Each capital letter after a @ becomes one of a few names of its kind, and each ? a small number.
STATEMENTS = """\
class @C<int n = ?> : Instruction { let CodeSize = !add(n, ?); }
class @C<int n = ?> : @C<!add(n, 1)> { let AsmString = NAME # "?"; }
class @C<int n = @V> : Instruction { let CodeSize = n; let Predicates = [@P<n>]; }
class @P<int n> : Predicate<"version >= " # !add(n, ?)>;
class @P<int n> : Predicate<!cast<Instruction>("I" # n).AsmString>;
class @P<int n> : Predicate<!if(!exists<Instruction>("I" # n), "yes", "no")>;
class @P<int n> : Predicate<"plain">;
class @A; class @H { @A held; }
class @A { int size = ?; }
def @K : @A;
def @R : @H { let held = @K; }
def @I : Instruction { let CodeSize = @R.held.size; }
defvar @V = ?;
defvar @V = !add(@V, @I.CodeSize);
deftype @T = int;
def @I : Instruction { @T size = ?; let CodeSize = size; }
def @I : @C<?>;
def @I : @C<@V>;
def @I : Instruction;
def : @C<?>;
def @I : Instruction { let AsmString = "a; }" # [{ { ; // }]; /* } ; */ let Pattern = [(@N ?, ?)]; }
def @I : Instruction { let AsmString = !cast<Instruction>("I" # ?).AsmString # "?"; }
def @I : Instruction { let CodeSize = !exists<Instruction>("I" # ?); }
def @I : Instruction { let Predicates = [Predicate<"inline ?">, @P<?>]; }
def @N : SDNode<"ISD::OP?">;
def @N : PatFrags<(@N ?)>;
def : Pattern<(@N ?), (@I ?)>;
def : Pattern<(node ?), (@I)>;
def : Pattern<(node ?), (!cast<Instruction>("I" # ?))>;
def @Q : Pattern<(@N), (@I)>;
def int_nvvm_@X : Intrinsic;
let TargetPrefix = "far" in def int_far_@X : Intrinsic;
def : Pattern<(int_nvvm_@X ?), (@I)>;
def : Pattern<(int_far_@X ?), (@I)>;
multiclass @M<int n> { def a : @C<n>; def : Pattern<(node n), (!cast<Instruction>(NAME # "a"))>; }
multiclass @M<int n> { def : Pattern<(node ?), (node n)>; def b : Instruction { let CodeSize = n; } }
multiclass @M<int n> { defm : @M<n>; defm c : @M<?>; }
defm @D : @M<?>;
defm : @M<@V>;
foreach i = {?-?} in def I # i : Instruction { let AsmString = "loop ?"; }
foreach i = [?, ?] in { def : Pattern<(node i), (@I)>; }
if !lt(@V, ?) then { def @I : Instruction; } else { def @I : @C<?>; }
defset list<Instruction> @S = { def @I : Instruction; def : Instruction; }
defset list<Instruction> @S = { defvar @V = ?; }
def @I : Instruction { let CodeSize = !size(@S); }
def @I : Instruction { let CodeSize = !size(!instances<Instruction>()); }
let CodeSize = ? in def @I : Instruction;
let CodeSize = ? in defvar @V = ?;
let CodeSize = ? in {~def @I : Instruction;~def : Instruction;~}
let CodeSize = @V in let AsmString = "let ?" in {~defvar @V = ?;~def @I : @C<@V>;~}
let AsmString = @I.AsmString in {~}
let CodeSize = ? in {~include "lib/@F.td"~}
include "lib/@F.td"
include "near.td"
#define @G
#ifdef @G~def @I : Instruction;~#else~def : @C<?>;~#endif
def @I : Instruction {~#ifndef @G~let CodeSize = ?;~#endif~}
assert !lt(@V, 9), "too large";
class @P<int n> : Predicate<"checked"> { assert !lt(n, !add(@V, 3)), "too new"; }
// @I and @C are named here.
/* a /* nested */ comment */
~""".splitlines()
COMMON = [
    each for each in STATEMENTS if not re.search("instances|exists.*yes|int_far_@X .|defset.*defvar", each)
]


class Editor:
    """Edits a few files at random. An edit that breaks them is soon undone, so that most states are good."""

    def __init__(self, seed, folder):
        self.rng = random.Random(seed)
        self.main = str(folder / "main.td")
        self.texts = {str(folder / name): [] for name in ("main.td", "near.td", "lib/F0.td", "lib/F1.td")}
        self.head = 'class Predicate<string text> { string CondString = text; }\ninclude "lib/prelude.td"\n'
        self.prelude = str(folder / "lib/prelude.td")

    def statement(self):
        rng = self.rng
        text = rng.choice(STATEMENTS if rng.random() < 0.2 else COMMON)
        counts = {"I": 12, "F": 2, "G": 2, "A": 1, "H": 1, "K": 1, "R": 1}
        text = re.sub(r"@(\w)", lambda m: f"{m[1]}{rng.randrange(counts.get(m[1], 3))}", text)
        return re.sub(r"\?", lambda _: str(rng.randrange(6)), text).split("~")

    def edit(self):
        rng = self.rng
        lines = self.texts[rng.choice([self.main, self.main, *self.texts])]
        at, action = rng.randrange(len(lines) + 1), rng.random()
        if action < 0.55 or at == len(lines):
            at = rng.choice([at, len(lines)])
            lines[at:at] = self.statement()
        elif action < 0.62:
            del lines[at]
        elif action < 0.68:
            lines.insert(rng.randrange(len(lines)), lines.pop(at))
        elif action < 0.72:
            lines.insert(rng.randrange(len(lines)), lines[at])
        elif action < 0.75:
            cut = rng.randrange(len(lines[at]) + 1)
            lines[at] = lines[at][:cut] + rng.choice(["", "{", "}", ";", '"', " def "]) + lines[at][cut + 1 :]
        elif digits := list(re.finditer(r"\d", lines[at])):
            cut = rng.choice(digits).start()
            lines[at] = lines[at][:cut] + str(rng.randrange(4)) + lines[at][cut + 1 :]

    def files(self):
        files = Files()
        files.unsaved = {path: "\n".join(lines) + "\n" for path, lines in self.texts.items()}
        files.unsaved |= {self.main: self.head + files.unsaved[self.main], self.prelude: PRELUDE}
        return files


def strings_in(value):
    if isinstance(value, tuple | list):
        return [text for each in value for text in strings_in(each)]
    return [value] if isinstance(value, str) else []


def everything(rebuilt):
    """All that a description can get from some tables."""
    tables = rebuilt.tables
    records = Frozen(tables, rebuilt.sources)
    pending = strings_in([*tables.listed.values(), *tables.roots.values(), *tables.intrinsics.values()])
    found = {}
    assert all(records[name].span for name in tables.records)  # Also those that nothing names any more.
    while pending:
        if (name := pending.pop()) not in found:
            entry = records[name]
            trail = list(map(str, records.trail(entry)))
            found[name] = entry.kind, entry.id, entry.fields, str(entry.span), entry.span.text, trail
            texts = strings_in([v for field, v in entry.fields.items() if not field.endswith("String")])
            pending += [each for each in texts if each in tables.records]
    orders = {root: [each.name for each in records.in_order(rules)] for root, rules in tables.roots.items()}
    return found, orders, tables[1:], rebuilt.absent


def outcome(editor, before):
    try:
        rebuilt = rebuilding.rebuild(editor.main, [], editor.files(), before)
    except NviselError as problem:
        return None, (problem.diagnostic.message, str(problem.diagnostic.span))
    return rebuilt, everything(rebuilt)


@pytest.mark.parametrize("seed", range(int(os.environ.get("NVISEL_TEST_SEEDS", 14))))
def test_random_edits(seed, tmp_path):
    editor, before, good, undo = Editor(seed, tmp_path.resolve()), None, 0, None
    for step in range(EDITS):
        undo = undo or {path: lines.copy() for path, lines in editor.texts.items()}
        for _ in range(editor.rng.choice([1, 1, 1, 1, 2])):
            editor.edit()
        rebuilt, found = outcome(editor, before)
        assert found == outcome(editor, None)[1], (step, editor.files().unsaved)
        if rebuilt:
            history = rebuilding.History.from_plain(rebuilt.history.plain())
            before, good, undo = (rebuilt.tables, history), good + 1, None
        elif editor.rng.random() < 0.9:
            editor.texts, undo = undo, None
    assert good > EDITS // 6


def test_a_living_loader_follows_the_tables_and_the_cpp(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    rng, least, extra, method = random.Random(0), 50, 0, "old"
    loader = Loader(str(tmp_path / "toy.td"), [str(HERE)], Files())
    for _ in range(40):
        if rng.random() < 0.5:
            least = rng.randrange(20, 40)
        else:
            extra, method = rng.randrange(3), rng.choice(["old", "young"])
        code = f"Subtarget->{method}({extra})"
        write(tmp_path, f'def A : Op<(outs), (ins), "a", []> {{ let Predicates = [Predicate<"{code}">]; }}')
        (tmp_path / "toySubtarget.h").write_text(
            f"class toySubtarget {{ bool old(int n) const {{ return 30 + n < {least}; }}\n"
            "bool young(int n) const { return !old(n); } };"
        )
        description = loader.load()
        (predicate,) = description.instruction("A").requires
        assert (predicate.span.text, predicate.code) == (code, code)
        verdict = Subtarget(description, Options(), print).decides(predicate)
        assert verdict == ((30 + extra < least) == (method == "old"))


def test_an_edit_reads_only_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    main, folder = tmp_path / "mine.td", os.path.dirname(builtin_target())
    read, run = [], Reading._run
    monkeypatch.setattr(Reading, "_run", lambda self, unit: read.append(unit) or run(self, unit))
    counts = []
    for number in (5, 6):
        main.write_text(f'include "NVPTX.td"\ndef : Pat<(shl i32:$a, (i32 {number})), (SHLi32ri $a, 9)>;\n')
        loading._live.clear()  # So all that it knows comes from the disk.
        read.clear()
        text = f"define i32 @f(i32 %a) {{\n %b = shl i32 %a, {number}\n ret i32 %b\n}}"
        assert ", 9;" in compile_ir(text, load_description(main, [folder])).ptx
        counts.append(len(read))
    assert counts[1] < counts[0] / 4


def test_first_records_of_a_multiclass_are_ordered_as_llvm_names_them(tmp_path):
    """llvm-tblgen calls these anonymous_0, _1 and _2, with 1, 2 and 3 as their operands."""
    text = (
        "class Predicate;\n" + PRELUDE + "multiclass M<int n> { def : Pattern<(node n), (node)>; }\n"
        "def : Pattern<(node 2), (node)>;\ndefm a : M<1>;\ndefm b : M<3>;\n"
    )
    (tmp_path / "a.td").write_text(text)
    rebuilt = rebuilding.rebuild(str(tmp_path / "a.td"), [], Files(), None)
    ordered = Frozen(rebuilt.tables, rebuilt.sources).in_order(rebuilt.tables.roots["add"])
    assert [each["PatternToMatch"][2] for each in ordered] == [(1,), (2,), (3,)]


def test_a_replaced_description_is_freed(tmp_path):
    main = tmp_path / "mine.td"
    loader = Loader(str(main), [os.path.dirname(builtin_target())], Files())
    old = []
    for number in range(3):
        main.write_text(f'include "NVPTX.td"\ndefvar n = {number};\n')
        description = loader.load()
        compile_ir("define i32 @f(ptr %p) {\n %b = load i32, ptr %p\n ret i32 %b\n}", description)
        description.span.source.caches["witness",] = witness = type("Witness", (), {})()
        old += [weakref.ref(description), weakref.ref(witness)]
    del description, witness
    gc.collect()
    assert [bool(each()) for each in old] == [False] * 4 + [True] * 2
