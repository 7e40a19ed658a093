"""A kernel that shows a fault in; a small one that still shows it out.

Edits are made on the text, a line at a time. The test must reject any that is invalid or undefined.
"""

import re

_DEFINITION = re.compile(r"  (%[\w.]+) = ")
_NAME = re.compile(r"%[\w.]+")


def _without_dead_code(lines):
    """Drop unreachable blocks, uncalled functions and unused values."""
    while True:
        functions = re.split(r"(?m)^(?=define)", "\n".join(lines))
        kept = [functions[0].rstrip("\n")]
        for function in functions[1:]:
            name = re.search(r"@\w+\(", function)[0]
            if name == "@kernel(" or sum(name in other for other in functions) > 1:
                kept += _live_lines(function)
        kept = "\n".join(kept).split("\n")
        if kept == lines:
            return lines
        lines = kept


def _live_lines(function):
    names, kept, is_live = _NAME.findall(function), [], True
    edges, label = set(), None
    for line in function.splitlines():
        if line.endswith(":"):
            is_live = label is None or re.search(rf"label %{re.escape(line[:-1])}(?![\w.])", function)
            label = line[:-1]
        unused = (found := _DEFINITION.match(line)) and names.count(found[1]) == 1
        if (is_live and not unused) or line == "}":
            kept.append((label, line))
            edges.update((label, target) for target in re.findall(r"label %([\w.]+)", line))

    def pruned(label, line):
        if " = phi " not in line:
            return line
        entries = re.findall(r"(\[ .*?, %([\w.]+) \])", line)
        return line[: line.find("[ ")] + ", ".join(
            entry for entry, source in entries if (source, label) in edges
        )

    return [pruned(*each) for each in kept]


def _edits(lines, index):
    line, before, after = lines[index], lines[:index], lines[index + 1 :]
    if re.match(r"  (br i1|switch)", line):
        for label in dict.fromkeys(re.findall(r"label %[\w.]+", line)):
            yield [*before, f"  br {label}", *after]
    elif line.startswith("  br") and after[0] == f"{line.partition('%')[2]}:":
        own = next(each for each in reversed(before) if each.endswith(":"))[:-1]
        yield [*before, *(each.replace(f"%{after[0][:-1]} ]", f"%{own} ]") for each in after[1:])]
    elif found := _DEFINITION.match(line):
        use, end = re.compile(re.escape(found[1]) + r"(?![\w.])"), after.index("}")
        for substitute in [*_NAME.findall(line)[1:4], "zeroinitializer", "1"]:
            yield [*before, *(use.sub(substitute, each) for each in after[:end]), *after[end:]]
        if (
            plain := re.sub(r" (nuw|nsw|exact|disjoint|nneg|samesign|inbounds|volatile)\b", "", line)
        ) != line:
            yield [*before, plain, *after]
    elif re.match(r"  (store|call)|@", line):
        yield before + after


def reduce(text, still_fails):
    lines, size = text.splitlines(), None
    while size != len("".join(lines)):
        size = len("".join(lines))
        for wanted in ("  store", "  br", "  switch", ""):
            index = len(lines)
            while (index := min(index, len(lines)) - 1) >= 0:
                for edited in (
                    map(_without_dead_code, _edits(lines, index)) if lines[index].startswith(wanted) else ()
                ):
                    if still_fails("\n".join(edited)):
                        index -= max(0, len(lines) - len(edited) - 1) * bool(wanted)
                        lines = edited
                        break
    return "\n".join([*lines, ""])
