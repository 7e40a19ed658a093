"""What the oldest supported Python gets wrong is kept out of the source."""

import ast
import re


def test_no_regex_has_a_possessive_or_atomic_group(root):
    """Python 3.11.0 to 3.11.4 match them wrongly. A possessive character or class is safe."""
    group = re.compile(r"\(\?>|(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+")
    found = [
        f"{path}:{node.lineno}"
        for path in (root / "nvisel").rglob("*.py")
        if group.search(text := path.read_text())
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and group.search(node.value)
    ]
    assert found == []
