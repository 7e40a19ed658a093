"""Fuzz TableGen: any text gives records or a placed error, and a lazy load agrees with a strict one.

    python tests/fuzz/fuzz_tablegen.py -max_total_time=600 -timeout=20

An input picks one of the language tests and edits its tokens, so that most inputs get past the parser.
"""

import re
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["nvisel.tablegen"]):
    from nvisel.diagnostics import NviselError
    from nvisel.tablegen import bang, limits
    from nvisel.tablegen.dump import as_json, as_text
    from nvisel.tablegen.reader import read_records

TESTS = Path(__file__).parent.parent / "tablegen"
TOKEN = re.compile(r'"[^"\n]*"|[!$#]?\w+|\.\.\.|\[\{|\}\]|\n|\S')
SEEDS = [
    TOKEN.findall(re.sub("//.*", "", case))
    for path in sorted(TESTS.glob("*/*.td"))
    for case in path.read_text(encoding="utf-8").split("// -----\n")
    * (20 if path.parent.name == "pass" else 1)
]
WORDS = sorted({*bang._RULES, *(token for seed in SEEDS for token in seed)})
VALUES = ["?", "0", "-1", "64", '""', "[]", "[?]", "[]<int>", "{}", "{?}", "0b1", "(?)", "[{}]", "NAME"]


def edited(data):
    provider = atheris.FuzzedDataProvider(data)
    tokens = list(provider.PickValueInList(SEEDS))
    while provider.remaining_bytes():
        at = provider.ConsumeIntInRange(0, len(tokens) - 1)
        edit = provider.ConsumeIntInRange(0, 7)
        if edit < 2:
            tokens[at] = provider.PickValueInList(tokens if edit else WORDS)
        elif edit < 4:
            tokens[at] = provider.PickValueInList(VALUES)
        elif edit == 4:
            tokens[at] = f"{provider.PickValueInList(list(bang._RULES))}({tokens[at]})"
        elif edit == 5:
            tokens[at] += " " + provider.PickValueInList(WORDS)
        else:
            tokens[at] = provider.ConsumeUnicodeNoSurrogates(4) if edit == 6 else ""
    return " ".join(tokens)


def outcome(path, strict):
    try:
        records = read_records(path, strict=strict, report=str)
        as_json(records)
        return re.sub(r"(?ms)^def anonymous_.*?^}\n|anonymous_\d+", "", as_text(records))
    except NviselError as problem:
        assert problem.diagnostic.span, problem
        assert str(problem)
        return None


def run(data):
    text = edited(data)
    (FOLDER / "lib" / "header.td").write_text(text, encoding="utf-8")
    strict, lazy = outcome(FOLDER / "main.td", True), outcome(FOLDER / "main.td", False)
    assert strict is None or lazy == strict, text


if __name__ == "__main__":
    limits.STEPS = 50_000
    with tempfile.TemporaryDirectory() as name:
        FOLDER = Path(name)
        (FOLDER / "lib").mkdir()
        (FOLDER / "main.td").write_text('include "lib/header.td"')
        atheris.Setup([*sys.argv, "-max_len=24", "-len_control=0"], run)
        atheris.Fuzz()
