"""Each model answer passes, each wrong one fails for its own reason, and no answer can change the rules."""

import csv
import io
import json
import shutil
import subprocess
import sys

import pytest

from nvisel.cli import main
from nvisel.course.exercise import BUILT_IN, MODEL, find_exercise, read_exercises
from nvisel.course.marking import Marker
from nvisel.diagnostics import Source

EXERCISES = read_exercises()
ANDN = "def : Pat<(and i32:$a, (not i32:$b)), (ANDN $a, $b)>;\n"
SWAPPED = ANDN.replace("ANDN $a, $b", "ANDN $b, $a")

# An exercise, a change to its model answer, the verdict, and a part of the reason.
WRONG = [
    ("1", "ANDN $a, $b", "ANDN $b, $a", "wrong", "the result is"),
    ("1", "ANDN $a", "ANDM $a", "invalid", "ANDM"),
    ("2", "0x6A", "0x6B", "wrong", "the result is"),
    ("2", "lop3.b32", "frobnicate.b32", "unchecked", "frobnicate"),
    ("3", "MERGErir $a, imm:$b, $c", "MERGErir $c, imm:$b, $a", "wrong", "the result is"),
    ("4", "& 31", "& 15", "wrong", "the result is"),
    ("5", "Imm > 0 && (Imm & (Imm - 1)) == 0", "Imm > 0 && Imm % 8 == 0", "wrong", "the result is"),
    ("5", "AddedComplexity = 10", "AddedComplexity = 1", "unfinished", "must not use rem"),
    ("6", ", hasPTX<43>", "", "unfinished", "+ptx42 must not use lop3"),
    ("6", "hasSM<50>", "hasSM<52>", "unfinished", "sm_50 -mattr=+ptx43 takes 2"),
    ("7", "[$p]", "[$p+4]", "wrong", ""),
    ("7", "L2", "L1", "wrong", "must be .L2"),
    ("8", '"sad." # sign', '"sad.s"', "wrong", "the result is"),
    ("9", "multicast.Modifier # ", "", "wrong", "multicast"),
    ("9", "shared = sharedPointers", "shared = [Shared64]", "unfinished", "--nvptx-short-ptr"),
    ("10", "0xE8", "0xE9", "wrong", "the result is"),
]


@pytest.fixture(scope="module")
def markers():
    return {"proved": Marker(), "tested": Marker(with_solver=False)}


@pytest.fixture(scope="module")
def mark(markers):
    def marked(word, text, method="tested"):
        if method == "proved":
            pytest.importorskip("z3")
        return markers[method].mark(find_exercise(EXERCISES, word), Source("answer.td", text))

    return marked


def model(word):
    return (find_exercise(EXERCISES, word).folder / MODEL).read_text()


@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda each: each.name)
def test_the_model_answer_is_proved_and_the_start_is_not_yet_an_answer(mark, exercise):
    marked = mark(exercise.name, model(exercise.name), "proved")
    assert (marked.verdict, marked.method) == ("passed", "proved"), marked.reason
    started = mark(exercise.name, exercise.start.text, "proved")
    assert started.verdict == ("wrong" if "miscompile" in exercise.name else "unfinished")


@pytest.mark.parametrize("word", ["1", "4", "5", "7"])
def test_without_a_solver_a_pass_says_that_it_is_only_tested(mark, word):
    marked = mark(word, model(word))
    assert marked.verdict == "passed"
    assert "not proved" in marked.summary


@pytest.mark.parametrize(("word", "old", "new", "verdict", "reason"), WRONG)
def test_a_wrong_answer_fails(mark, word, old, new, verdict, reason):
    assert old in model(word)
    marked = mark(word, model(word).replace(old, new), "proved" if word in ("6", "9", "10") else "tested")
    assert marked.verdict == verdict
    assert reason in marked.reason


def test_the_input_that_is_shown_does_break_the_answer(mark):
    words = mark("1", SWAPPED).reason.replace(",", "").split()
    a, b, found = (int(words[words.index(name) + 2]) for name in ("a", "b", "result"))
    assert found == b & ~a != a & ~b


def test_another_right_answer_passes(mark):
    text = """def OTHER : Instruction<(outs B32:$d), (ins B32:$x, B32:$y), "lop3.b32 $d, $y, $y, $x, 0x0A;",
                                      [(set i32:$d, (and (not i32:$y), i32:$x))]>;"""
    assert mark("1", text).verdict == "passed"


def test_the_solver_finds_a_fault_at_one_constant(mark):
    rare = "def : Pat<(add i32:$a, ImmLeaf<i32, [{ return Imm * 3 == 370371; }]>), (NOT32 $a)>;"
    assert mark("1", ANDN + rare, "proved").verdict == "wrong"
    assert mark("1", ANDN + rare).verdict == "unchecked"


def test_an_answer_cannot_say_what_an_intrinsic_means(mark):
    stated = "// MEANS: warm(p) = prefetch.global.L1 [$p];\n" + model("7").replace("L2", "L1")
    assert mark("7", stated).verdict == "wrong"


@pytest.mark.parametrize(
    ("text", "verdict", "reason"),
    [
        (f'include "{EXERCISES[0].folder / MODEL}"', "invalid", "cannot find include file"),
        (ANDN + 'defm BAD : IntegerBinary<"sub.s", smax, ["rr"], [I32]>;', "wrong", "the result is"),
        (SWAPPED + "defvar all = !instances<Processor>();", "wrong", "the result is"),
        (ANDN + 'def : Processor<"sm_80", []>;', "invalid", "cannot define a Processor"),
        (
            'def minus : SDNode<"ISD::SUB", and.TypeProfile, and.Properties>;'
            "def : Pat<(minus (and i32:$a, i32:$b), i32:$c), (SUBi32rr (ANDb32rr $a, $b), $c)>;" + ANDN,
            "wrong",
            "the result is",
        ),
        (
            "foreach n = 0...200 in def : Pat<(add i32:$a, n), (ADDi32ri $a, n)>;",
            "invalid",
            "the limit is 200",
        ),
    ],
    ids=["include", "multiclass", "renumbered", "processor", "commutative", "many"],
)
def test_an_answer_cannot_change_the_rules(mark, text, verdict, reason):
    marked = mark("1", text)
    assert (marked.verdict, reason in marked.reason) == (verdict, True), marked.reason


def test_a_student_starts_explains_and_is_marked(tmp_path, monkeypatch, capsys, root):
    monkeypatch.chdir(tmp_path)
    assert main(["learn", "start", "first-pattern"]) == 0
    assert main(["learn", "mark", "--no-solver"]) == 1
    assert "takes 2 instructions, and 1 will do" in capsys.readouterr().out
    answer = tmp_path / "01-first-pattern" / "answer.td"
    answer.write_bytes(b"\xef\xbb\xbf" + (answer.read_text() + ANDN).replace("\n", "\r\n").encode())
    assert main(["learn", "start", "1"]) == 1
    assert "is there already" in capsys.readouterr().err
    files = ["01-first-pattern/input.ll", "--td", "01-first-pattern/main.td", "-I", str(root / "td")]
    assert main(["explain", *files]) == 0
    assert "ANDN" in capsys.readouterr().out
    assert main(["learn", "mark", "1", "--no-solver"]) == 0


def test_marking_imports_no_solver_where_there_is_none(tmp_path):
    (tmp_path / "answer.td").write_text(SWAPPED)
    program = (
        "import sys; sys.modules['z3'] = None; from nvisel.cli import main; "
        "sys.exit(main(['learn', 'mark', '1', '--format=json']))"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, check=False)
    [marked] = json.loads(done.stdout)["marks"]
    assert (done.returncode, marked["verdict"], marked["method"]) == (1, "wrong", "tested")


def test_a_class_is_graded_against_a_copied_exercise(tmp_path, capsys):
    own, hand_in = shutil.copytree(BUILT_IN / "01-first-pattern", tmp_path / "week1"), tmp_path / "in"
    for path, text in {"a/week1/answer.td": ANDN, "=1+1.td": SWAPPED, "[red]c/notes.txt": ""}.items():
        (hand_in / path).parent.mkdir(parents=True, exist_ok=True)
        (hand_in / path).write_text(text)
    (hand_in / "d.td").symlink_to(own / MODEL)
    command = ["learn", "grade", str(hand_in), "--exercises", str(own), "--no-solver", "-j1"]
    assert main([*command, "--format=csv"]) == 0
    rows = [(row["student"], row["verdict"]) for row in csv.DictReader(io.StringIO(capsys.readouterr().out))]
    assert rows == [("'=1+1", "wrong"), ("[red]c", "missing"), ("a", "passed"), ("d", "invalid")]
    assert main(command) == 0
    assert "[red]c" in capsys.readouterr().out


def test_a_fault_in_an_exercise_is_placed(tmp_path, capsys):
    own = shutil.copytree(BUILT_IN / "01-first-pattern", tmp_path / "week1")
    (own / "exercise.toml").write_text('title = "x"\ngoals = [{ functions = "claer" }]')
    assert main(["learn", "--exercises", str(own)]) == 1
    assert "exercise.toml:2:24: error: no function 'claer'" in capsys.readouterr().err
