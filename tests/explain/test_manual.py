"""docs/explain.md shows what the commands print, apart from places in td/ and the width of columns."""

import re


def essence(text):
    return re.sub(r"\S*\.td:[\d:]+|-{4,}", "", text).split()


def test_the_examples_are_current(command, root, tmp_path, monkeypatch):
    manual = (root / "docs/explain.md").read_text(encoding="utf-8")
    (tmp_path / "copy.ll").write_text(re.search(r"```llvm\n(.*?)```", manual, re.S)[1])
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```console\n\$ nvisel (.*?)\n(.*?)```", manual, re.S)
    assert len(examples) == 3
    for arguments, shown in examples:
        monkeypatch.setenv("COLUMNS", "150" if "matrix" in arguments else "120")
        _, output, errors = command(*arguments.split())
        assert essence((output + errors).replace(str(root), "")) == essence(shown)
