"""A root in; the patterns for it out, in the order in which LLVM tries them.

That order is: scalars before vectors and integers before floats (which never match the same node), the
greater complexity, fewer instructions, less code, and last the order of definition, in which all
commuted forms come after all that are written out.
"""

from typing import NamedTuple

from nvisel.diagnostics import NviselError, warning
from nvisel.semantics.valuetypes import CHAIN, is_float, is_vector
from nvisel.target.catalog import Catalog
from nvisel.target.flatten import flatten_result, flatten_source
from nvisel.target.model import COMMUTED, Pattern, Result, RootPatterns
from nvisel.target.rules import PatternTrees, read_rule
from nvisel.target.store.frozen import node_opcode
from nvisel.target.trees import Reader, Tree
from nvisel.target.typesets import only
from nvisel.target.variants import Shape, has_misplaced_constant, repeated_names, shape, variants

_STRIDE = 1 << 24
"""More than the forms of any one rule."""


class _Form(NamedTuple):
    rule: PatternTrees
    number: int
    source: Tree
    order: int


def build_patterns(catalog: Catalog, root: str) -> RootPatterns:
    records = catalog.records
    forms: list[_Form] = []
    errors: dict[str, NviselError] = {}
    warnings = []
    for number, entry in enumerate(records.in_order(records.tables.roots.get(root, []))):
        try:
            rule = read_rule(catalog, entry)
            for index, source in enumerate(rule.sources):
                if any(has_misplaced_constant(rule.reader, each) for each in source.walk() if each.children):
                    message = (
                        f"{source.text()} never matches: a constant is always the last commutative operand"
                    )
                    warnings.append(warning(message, entry.span, records.trail(entry)))
                elif root in _roots(rule.reader, source):
                    forms.append(_Form(rule, number, source, entry.id * _STRIDE + index))
        except NviselError as problem:
            errors[entry.name] = problem
    patterns = []
    for form in forms + _commuted(forms, errors):
        try:
            patterns.append(_pattern(form, root))
        except NviselError as problem:
            errors[form.rule.reader.rule.name] = problem
    patterns.sort(key=lambda pattern: pattern.rank)
    return RootPatterns(tuple(patterns), tuple(errors.values()), tuple(warnings))


def _roots(reader: Reader, source: Tree) -> list[str]:
    if source.kind == "Intrinsic":
        return [reader.catalog.intrinsics[source.record].name]
    if source.kind not in ("SDNode", "ComplexPattern"):
        return ["Constant"] if source.kind == "integer" else []
    nodes = [source.record] if source.kind == "SDNode" else reader.records[source.record]["RootNodes"]
    if not nodes:
        raise reader.error(
            f"the ComplexPattern '{source.record}' lists no root nodes, so it cannot be a root"
        )
    return [node_opcode(reader.records.of_kind(node, "SDNode")["Opcode"]) for node in nodes]


def _commuted(forms: list[_Form], errors: dict[str, NviselError]) -> list[_Form]:
    """The commuted variants of each form, less those that a form with the same predicates already covers."""
    made: list[_Form] = []
    known: dict[frozenset[str], set[tuple[object, Shape]]] = {}
    for form in forms:
        entry = form.rule.reader.rule
        try:
            trees = variants(form.rule.reader, form.source)
        except NviselError as problem:
            errors[entry.name] = problem
            continue
        if len(trees) == 1:
            continue
        repeated = repeated_names(form.source)
        if repeated not in known:
            known[repeated] = {_key(each, each.source, repeated) for each in forms + made}
        for tree in trees:
            if _key(form, tree, repeated) not in known[repeated]:
                made.append(form._replace(source=tree, order=COMMUTED + form.number * _STRIDE + len(made)))
                for names, keys in known.items():
                    keys.add(_key(form, tree, names))
    return made


def _key(form: _Form, source: Tree, repeated: frozenset[str]) -> tuple[object, Shape]:
    return form.rule.reader.rule["Predicates"], shape(source, repeated)


def _size(reader: Reader, tree: Tree) -> int:
    """LLVM's complexity of a source: 3 for each node, 2 more for a literal, 1 for having predicates."""
    if tree.kind == "ComplexPattern":
        entry = reader.records[tree.record]
        return 3 + int(3 * entry["NumOperands"] if entry["Complexity"] in (None, -1) else entry["Complexity"])
    size = (5 if tree.kind in ("integer", "id") else 3) + bool(tree.fragments)
    for child in tree.children or ():
        if child.children is not None:
            size += _size(reader, child) if child.types and child.types[0] != only(CHAIN) else 0
        elif child.kind in ("integer", "id"):
            size += 5
        elif child.kind == "ComplexPattern":
            size += _size(reader, child)
        else:
            size += 4 if child.record in ("immAllOnesV", "immAllZerosV") else bool(child.fragments)
    return size


def _result_text(result: Result) -> str:
    if result.kind == "bound":
        return f"${result.value}"
    if result.kind in ("integer", "register"):
        return str(result.value)
    name = result.value if isinstance(result.value, str | int) else result.value.name
    return f"({name} {', '.join(map(_result_text, result.operands))})".replace(" )", ")")


def _pattern(form: _Form, root: str) -> Pattern:
    reader, source = form.rule.reader, form.source
    entry = reader.rule
    positions = flatten_source(reader, source, root)
    result = flatten_result(reader, form.rule.result)
    complexity = _size(reader, source) + entry["AddedComplexity"]
    emitted = [reader.records[each.record] for each in form.rule.result.walk() if each.kind == "Instruction"]
    cost = sum([11 if each["usesCustomInserter"] else 1 for each in emitted])
    size = sum([each["CodeSize"] for each in emitted])
    vt = "".join(positions[0].inferred[:1]) or CHAIN
    return Pattern(
        entry.name,
        positions,
        result,
        reader.catalog.requires(entry),
        complexity,
        (int(is_vector(vt)), int(is_float(vt)), -complexity, cost, size, form.order),
        positions[0].text,
        _result_text(result),
        entry.span,
        reader.records.trail(entry),
    )
