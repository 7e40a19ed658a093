"""Input that would run for ever, or fill the memory, is refused with a place."""

import sys

import pytest

from nvisel.diagnostics import NviselError
from nvisel.tablegen import limits
from nvisel.tablegen.dump import as_json
from nvisel.tablegen.reader import read_records

BIG_LIST = "a list of 2,000,000,000 elements is over the limit of 1,000,000"
STEPS = "expands past the limit"
DEEP = 20_000

CASES = {
    "foreach": ("foreach i = 1...2000000000 in def a#i;", BIG_LIST),
    "range": ("defvar l = !range(2000000000);", BIG_LIST),
    "listsplat": ("defvar l = !listsplat(0, 2000000000);", BIG_LIST),
    "slice": ("defvar l = [1][1...2000000000];", BIG_LIST),
    "bits": ("def a { bits<2000000000> b; }", "the number of bits must be in 0...16,384"),
    "string doubling": ('defvar s = !foldl("x", !range(40), a, b, a # a);', "characters is over the limit"),
    "subst": (
        'defvar s = !foldl("xx", !range(9), a, b, !subst("x", a, a));',
        "characters is over the limit",
    ),
    "list doubling": ("defvar l = !foldl([1], !range(40), a, b, a # a);", "elements is over the limit"),
    "dag doubling": (
        "def o; defvar d = !foldl((o 1), !range(40), a, b, !con(a, a));",
        "elements is over the limit",
    ),
    "shared lists": (
        "def a { list<list<int>> l = !listsplat(!range(50000), 50000); }",
        "characters is over the limit",
    ),
    "nested loops": ("foreach i = 0...50000 in foreach j = 0...50000 in {}", STEPS),
    "nested operators": ("defvar r = !range(50000); defvar l = !foreach(i, r, !foreach(j, r, i));", STEPS),
    "multiclass doubling": (
        "multiclass M0 { if 0 then def a; }"
        + "".join(f"multiclass M{i + 1} {{ defm a : M{i}; defm b : M{i}; }}" for i in range(40))
        + "defm m : M40;",
        STEPS,
    ),
    "records": ("foreach i = 0...30000 in def a#i;", "over 20,000 records"),
    "class recursion": ("class A<int i> { int v = A<!add(i, 1)>.v; } def a : A<0>;", limits.TOO_DEEP),
    "chain of instances": ("class A<int i> { A next = A<!add(i, 1)>; } def a : A<0>;", limits.TOO_DEEP),
    "own parent": ("class A : A;", "class 'A' cannot derive from itself"),
    "inheritance": (
        "class C0;" + "".join(f"class C{i + 1} : C{i};" for i in range(2000)),
        "derives from over 1,000 classes",
    ),
    "nested lists": ("defvar l = " + "[" * DEEP + "1" + "]" * DEEP + ";", limits.TOO_DEEP),
    "nested types": ("def a { " + "list<" * DEEP + "int" + ">" * DEEP + " l; }", limits.TOO_DEEP),
    "nested operands": ("defvar i = " + "!not(" * DEEP + "1" + ")" * DEEP + ";", limits.TOO_DEEP),
    "nested statements": ("if 1 then " * DEEP + "def a;", limits.TOO_DEEP),
    "nested dags": ("def o; def a { dag d = !foldl((o), !range(20000), a, b, (o a)); }", limits.TOO_DEEP),
    "backtracking": (f'def a {{ bit b = !match("{"a" * 60}", "(a+)+b"); }}', "takes longer than the limit"),
    "include cycle": ('include "case.td"', "includes form a cycle"),
}


@pytest.mark.parametrize(("text", "message"), CASES.values(), ids=CASES)
def test_is_refused(text, message, tmp_path, monkeypatch):
    # The limits that take seconds to reach are lowered.
    monkeypatch.setattr(limits, "STEPS", 400_000)
    monkeypatch.setattr(limits, "MATCH_SECONDS", 0.1)
    monkeypatch.setattr(limits, "RECORDS", 20_000)
    (tmp_path / "case.td").write_text(text)
    with pytest.raises(NviselError) as caught:
        as_json(read_records(tmp_path / "case.td", strict=True))
    assert message in caught.value.diagnostic.message
    assert caught.value.diagnostic.span.line == 1


def test_endless_recursion_is_refused_when_the_field_is_read(tmp_path):
    (tmp_path / "case.td").write_text(CASES["class recursion"][0])
    record = read_records(tmp_path / "case.td").records["a"]
    with pytest.raises(NviselError, match=limits.TOO_DEEP):
        record.get("v")


def test_a_multiclass_that_names_itself_gets_what_it_has_so_far(tmp_path):
    (tmp_path / "case.td").write_text("multiclass M { def a; defm b : M; } defm m : M;")
    assert list(read_records(tmp_path / "case.td").records) == ["ma", "mba"]


def test_deep_but_finite_recursion_works(tmp_path):
    text = "class S<int n> { int v = !if(n, !add(n, S<!sub(n, 1)>.v), 0); } def a : S<200>;"
    (tmp_path / "case.td").write_text(text)
    assert read_records(tmp_path / "case.td", strict=True).records["a"].get("v") == 200 * 201 // 2


def test_the_recursion_limit_is_restored(tmp_path):
    before = sys.getrecursionlimit()
    (tmp_path / "case.td").write_text("def a;")
    as_json(read_records(tmp_path / "case.td"))
    assert sys.getrecursionlimit() == before < limits.STACK_FRAMES
