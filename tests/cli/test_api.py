"""The public names, and the example in docs/python.md."""

import re

import pytest

import nvisel


def test_every_public_name_exists_and_is_documented(root):
    page = (root / "docs/python.md").read_text()
    for name in nvisel.__all__:
        assert getattr(nvisel, name).__doc__
        assert f"`{name}" in page
    with pytest.raises(AttributeError, match="no attribute 'Compilation'"):
        _ = nvisel.Compilation


def test_the_documented_example_holds(root):
    (example,) = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text(), re.S)
    names = {}
    exec(example, names)
    assert names["compiled"].warnings == ()


def test_text_reads_as_a_saved_file_does():
    text = "; a comment\ndefine void @f() {\n  ret void\n}\n"
    assert nvisel.compile_ir("\ufeff" + text.replace("\n", "\r\n")).ptx == nvisel.compile_ir(text).ptx


def test_completion_offers_the_public_names():
    assert dir(nvisel) == sorted(nvisel.__all__)
