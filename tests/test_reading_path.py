"""The reading path of docs/architecture.md stays short."""

import re


def test_the_selector_can_be_read_in_eight_files_and_1500_lines(root):
    section = (root / "docs/architecture.md").read_text().partition("## Reading the selector")[2]
    files = re.findall(r"^\| `(.*\.py)`", section.partition("\n## ")[0], re.M)
    assert 0 < len(files) <= 8
    assert sum(len((root / "nvisel" / name).read_text().splitlines()) for name in files) <= 1500
