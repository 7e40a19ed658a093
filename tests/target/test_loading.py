"""Finding a description's files, and never answering from a stale or damaged cache."""

import os
import random
import subprocess
import sys

import pytest
from target.toy import HERE, write

from nvisel import Options, compile_file, files
from nvisel.diagnostics import NviselError
from nvisel.target import loading
from nvisel.target.loading import load_description
from nvisel.target.store import cache, rebuilding

RULE = 'def {name} : Op<(outs W:$d), (ins W:$a), "{asm}", [(set i32:$d, (sub {type}:$a, {number}))]>;\n'


def rule(name="A", asm="a", type="i32", number=1):
    return RULE.format(name=name, asm=asm, type=type, number=number)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("NVISEL_NO_CACHE", raising=False)
    return tmp_path / "cache" / "nvisel"


@pytest.fixture
def builds(monkeypatch):
    """A list that grows each time that TableGen is read."""
    made, build = [], rebuilding.rebuild
    monkeypatch.setattr(rebuilding, "rebuild", lambda *arguments: made.append(1) or build(*arguments))
    return made


def afresh(main, *folders):
    """Load as a new process would."""
    loading._live.clear()
    return load_description(main, [*folders, HERE])


def answer(load):
    try:
        description = load()
        patterns = description.patterns("sub")
    except NviselError as problem:
        return str(problem)
    found = [(p[:-2], str(p.span), p.span.text, description.instruction(p.name)[:-1]) for p in patterns]
    description.built.save()
    return found


def test_cached_and_uncached_agree_after_each_of_many_edits(tmp_path, folder, monkeypatch):
    choose = random.Random(9).choice
    early, late = tmp_path / "early", tmp_path / "late"
    early.mkdir(), late.mkdir()
    main = write(tmp_path, 'include "rules.td"')
    seen = set()
    for _ in range(30):
        path = choose([early, late, late]) / "rules.td"
        text = "\n" * choose([0, 1]) + rule(
            "A", choose("ab"), choose(["i32", "i32", "i64", "i33"]), choose([1, 2])
        )
        if path.exists() and choose([True, False]):
            path.unlink()
        else:
            path.write_text(text)
            os.utime(path, (0, 0))  # Only the content tells.
        live = answer(lambda: load_description(main, [early, late, HERE]))
        cached = answer(lambda: afresh(main, early, late))
        with monkeypatch.context() as patch:
            patch.setenv("NVISEL_NO_CACHE", "1")
            assert answer(lambda: afresh(main, early, late)) == cached == live
        seen.add(repr(cached))
    assert len(seen) > 8


def test_unchanged_inputs_are_read_once(tmp_path, folder, builds):
    main = write(tmp_path, rule())
    first = afresh(main)
    assert load_description(main, [HERE]) is first
    assert afresh(main).inputs[:2] == (str(main), str(HERE / "prelude.td"))
    assert len(builds) == 1


def test_patterns_and_verdicts_that_one_run_has_built_serve_the_next(root, folder, monkeypatch):
    def compiled():
        loading._live.clear()
        description = load_description()
        ptx = compile_file(
            root / "examples/bulk_copy.ll", description, Options(mcpu="sm_90", mattr="+ptx80")
        ).ptx
        patterns = [
            (p.source_text, p.rank, str(p.span), *map(str, p.trail)) for p in description.patterns("add")
        ]
        description.built.save()
        return ptx, patterns

    first = compiled()
    monkeypatch.delattr("nvisel.target.patterns.build_patterns")
    monkeypatch.delattr("nvisel.target.header.Header.decide")
    assert compiled() == first


def test_a_changed_header_or_nvisel_is_noticed(tmp_path, folder, builds, monkeypatch):
    main, header = write(tmp_path, rule()), tmp_path / "toySubtarget.h"
    assert afresh(main).subtarget_sources[0].name.endswith("NVPTXSubtarget.h")
    for text in ("one", "two"):
        header.write_text(text)
        assert load_description(main, [HERE]).subtarget_sources[0].text == text
    assert len(builds) == 1
    monkeypatch.setattr(cache, "code_digest", lambda *_: "another version")
    afresh(main)
    assert len(builds) == 2


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-9], lambda b: b.replace(b"mark", b"mars")])
def test_a_damaged_entry_is_rebuilt(tmp_path, folder, builds, damage):
    main = write(tmp_path, rule(asm="mark"))
    afresh(main)
    (entry,) = folder.glob("*.description")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [afresh(main).instruction("A").asm for _ in range(2)] == ["mark", "mark"]
    assert len(builds) == 2


def test_a_folder_that_cannot_be_written_is_no_error(tmp_path, folder):
    folder.parent.write_text("a file where the folder should be")
    assert afresh(write(tmp_path, rule())).instruction("A").asm == "a"


def test_the_cache_is_bounded(tmp_path, folder, monkeypatch):
    monkeypatch.setattr(cache, "SIZE_LIMIT", 10_000)
    main = write(tmp_path, rule())
    for number in range(12):
        afresh(main, tmp_path / str(number))
    assert 0 < sum(each.stat().st_size for each in folder.iterdir()) <= 10_000


def test_of_many_processes_one_builds_and_the_rest_never_import_the_parser(tmp_path, folder):
    script = (
        "import sys; from nvisel.target.loading import load_description as load;"
        "print(len(load(sys.argv[1], sys.argv[2:]).patterns('sub')), 'nvisel.tablegen' in sys.modules)"
    )
    command = [sys.executable, "-c", script, write(tmp_path, rule()), HERE]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    assert sorted(each.communicate()[0] for each in processes) == ["1 False\n"] * 3 + ["1 True\n"]


def test_a_checkout_is_found_from_its_root_its_llvm_folder_or_the_environment(tmp_path, folder, monkeypatch):
    target = tmp_path / "tree" / "llvm" / "lib" / "Target" / "NVPTX"
    target.mkdir(parents=True)
    (tmp_path / "tree" / "llvm" / "include").mkdir()
    (tmp_path / "tree" / "llvm" / "include" / "prelude.td").write_text((HERE / "prelude.td").read_text())
    write(target, rule()).rename(target / "NVPTX.td")
    before = sorted((tmp_path / "tree").rglob("*"))
    monkeypatch.setenv("NVISEL_LLVM", str(tmp_path / "tree"))
    for llvm in (tmp_path / "tree", tmp_path / "tree" / "llvm", None):
        assert load_description(llvm=llvm).instruction_names == ("A",)
    assert sorted((tmp_path / "tree").rglob("*")) == before
    with pytest.raises(NviselError, match="is not an LLVM checkout: it has no llvm/lib/Target/NVPTX/NVPTX"):
        load_description(llvm=target)
    with pytest.raises(NviselError, match="--td and --llvm each name a description"):
        load_description(target / "NVPTX.td", llvm=tmp_path / "tree")


def test_a_brief_process_reads_a_settled_file_only_if_it_has_changed_or_is_needed(
    tmp_path, folder, monkeypatch
):
    def load():
        return loading.load_briefly(str(main), [str(HERE)], None)

    monkeypatch.setattr(files, "_SETTLED_SECONDS", -1)
    main = write(tmp_path, rule(asm="first"))
    load()
    read, reading = [], files.read_bytes
    monkeypatch.setattr(files, "read_bytes", lambda path: read.append(path) or reading(path))
    earlier = load()
    assert not read
    main.write_text(main.read_text().replace("first", "second"))
    assert load().instruction("A").asm == "second"
    with pytest.raises(NviselError, match="changed while nvisel was running"):
        str(earlier.span)
