"""Compare a description's patterns with the comments in the output of llvm-tblgen -gen-dag-isel.

Both sides become a key: the source's nodes in preorder, the complexity, and the result's nodes.
"""

import re
from collections import Counter, defaultdict

TOKEN = re.compile(r"<<[^>]*>>|:\{[^}]*\}|:\$\w+|[\w?-]+|[()]")
COMMENT = re.compile(r"// Src: (.*) - Complexity = (-?\d+)\n\s*// Dst: (.*)")


def parse(text):
    """A tree as LLVM prints it, as nested dicts."""
    top = {"children": []}
    stack, node, is_operator = [top], None, False
    for token in TOKEN.findall(text):
        if token == "(":
            is_operator = True
        elif token == ")":
            node = stack.pop()
        elif token.startswith(":{"):
            node["types"].append(token[6:-3].replace("Other", "ch"))
        elif token.startswith(":$"):
            node["name"] = token[2:]
        elif token.startswith("<<"):
            node["checked"] |= token.startswith("<<P:")
        else:
            node = {"label": token, "types": [], "name": "", "checked": False}
            node["children"] = [] if is_operator else None
            stack[-1]["children"].append(node)
            if is_operator:
                stack.append(node)
            is_operator = False
    return top["children"][0]


def their_source(node, is_id=False):
    children = node["children"]
    is_number = re.fullmatch(r"-?\d+", node["label"]) and not is_id
    number = int(node["label"]) if is_number else None
    arity = None if children is None else len(children)
    yield node["name"], tuple(node["types"]), number, arity, node["checked"]
    for index, child in enumerate(children or ()):
        yield from their_source(child, index == 0 and node["label"].startswith("intrinsic_"))


def our_source(pattern):
    for each in pattern.positions:
        number = each.value if isinstance(each.value, int) else None
        types = tuple(filter(None, each.inferred))
        yield each.name, types, number, each.arity, bool(each.predicates or each.memory)


def unnumbered(name):
    """Anonymous records are numbered as they are made, and a lazy load makes fewer."""
    return re.sub(r"anonymous_\d+", "anonymous", name)


def their_result(node):
    if node["name"]:
        yield "$" + node["name"], tuple(node["types"]), node["label"] in ("imm", "fpimm")
        return
    yield unnumbered(node["label"]), tuple(node["types"]), False
    for child in node["children"] or ():
        yield from their_result(child)


def our_result(description, result):
    """LLVM's comments leave out default operands."""
    types = tuple(filter(None, result.types))
    if result.kind == "bound":
        yield f"${result.value}", types, result.as_target
        return
    label = result.value.name if result.kind == "transform" else str(result.value)
    yield unnumbered(label), types, False
    defaults = []
    if result.kind == "instruction":
        defaults = [each for operand in description.instruction(label).ins for each in operand.default or ()]
    for operand in result.operands:
        if operand not in defaults:
            yield from our_result(description, operand)


def compare(description, generated):
    """The number of patterns that agree, those that only LLVM has, only we have, and the misordered pairs."""
    theirs = [
        (tuple(their_source(parse(source))), int(complexity), tuple(their_result(parse(result))))
        for source, complexity, result in COMMENT.findall(generated)
    ]
    places = defaultdict(list)
    for index, key in enumerate(theirs):
        places[key].append(index)
    ours, misordered = [], []
    for root in description.roots:
        patterns = description.patterns(root)
        keys = [
            (tuple(our_source(p)), p.complexity, tuple(our_result(description, p.result))) for p in patterns
        ]
        ours += keys
        placed = [(p, places[key][0]) for p, key in zip(patterns, keys, strict=True) if len(places[key]) == 1]
        for index, (later, place) in enumerate(placed):
            for earlier, earlier_place in placed[:index]:
                if earlier_place > place and overlap(earlier, later):
                    misordered.append((earlier.name, later.name))
    mine, reference = Counter(ours), Counter(theirs)
    return (mine & reference).total(), list(reference - mine), list(mine - reference), misordered


def overlap(first, second):
    """LLVM's table keeps the order of patterns only where one node could match both."""
    others = {each.path: each for each in second.positions}
    for mine in first.positions:
        other = others.get(mine.path)
        if other:
            pairs = [(mine.opcode, other.opcode), *zip(mine.inferred, other.inferred, strict=False)]
            if any(left and right and left != right and "iPTR" not in (left, right) for left, right in pairs):
                return False
            if None not in (mine.value, other.value) and mine.value != other.value:
                return False
    return True
