"""The language, by files. Each file in pass/ has its records beside it, as llvm-tblgen prints them.

A file in fail/ holds cases between lines of `// -----`. A comment `// error: ...` or `// note: ...` gives a
message, on the line that it must point to.
"""

import re
import subprocess
from pathlib import Path

import pytest

from nvisel.diagnostics import NviselError
from nvisel.tablegen.dump import as_text
from nvisel.tablegen.reader import read_records

HERE = Path(__file__).parent
PASSING = sorted((HERE / "pass").glob("*.td"))
FAILING = {
    f"{path.stem}-{number}": case
    for path in sorted((HERE / "fail").glob("*.td"))
    for number, case in enumerate(path.read_text().split("// -----\n"), 1)
}
passing = pytest.mark.parametrize("path", PASSING, ids=lambda path: path.stem)
failing = pytest.mark.parametrize("case", FAILING.values(), ids=FAILING)


def named_records(text):
    return re.sub(r"(?ms)^def anonymous_.*?^}\n", "", text)


def expected_records(path):
    return named_records(path.with_suffix(".txt").read_text(encoding="utf-8"))


@passing
@pytest.mark.parametrize("strict", [True, False], ids=["strict", "lazy"])
def test_records(path, strict):
    assert named_records(as_text(read_records(path, strict=strict))) == expected_records(path)


@passing
def test_reading_order_does_not_matter(path):
    records = read_records(path)
    for record in reversed(records.records.values()):
        for field in reversed(record.shape.types):
            record.get(field)
    assert named_records(as_text(records)) == expected_records(path)


@passing
def test_expected_records_are_llvms(path, llvm_tool):
    printed = subprocess.run([llvm_tool("llvm-tblgen"), path], capture_output=True, check=True).stdout
    assert printed.endswith(path.with_suffix(".txt").read_bytes())


@failing
@pytest.mark.parametrize("strict", [True, False], ids=["strict", "lazy"])
def test_messages(case, strict, tmp_path):
    (tmp_path / "case.td").write_text(case)
    with pytest.raises(NviselError) as caught:
        as_text(read_records(tmp_path / "case.td", strict=strict))
    diagnostic = caught.value.diagnostic
    reported = sorted(
        (each.span.line, each.severity, each.message) for each in (diagnostic, *diagnostic.notes)
    )
    assert reported == [
        (number, *found.groups())
        for number, line in enumerate(case.splitlines(), 1)
        if (found := re.search(r"// (error|note): (.*)", line))
    ]


@failing
def test_llvm_refuses_it_too(case, llvm_tool):
    done = subprocess.run([llvm_tool("llvm-tblgen")], input=case, capture_output=True, text=True)
    assert done.returncode != 0
    assert "error" in done.stderr
