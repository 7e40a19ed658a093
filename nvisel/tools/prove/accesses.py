"""A node that touches memory in; the PTX that LangRef and PTX's memory model ask for it out.

Also the ways in which such a node can touch memory, for the prover to try each.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import product

from nvisel.dag.node import Memory, Node
from nvisel.semantics import orderings, spaces
from nvisel.semantics.valuetypes import bits, is_integer, scalar_bits, vector
from nvisel.tools.prove.statements import UndefinedCallError

_VECTOR_ACCESS = re.compile(r"NVPTXISD::(Load|Store)V(\d)")
_SCOPES = {"device": "gpu"} | orderings.SCOPES | {"singlethread": ""}
"""The first is what an instruction without a scope has."""
_ORDERINGS = {"monotonic": "relaxed", "acquire": "acquire", "release": "release", "acq_rel": "acq_rel"}
_SHARED_BY_THREADS = (spaces.GENERIC, spaces.GLOBAL, spaces.SHARED, spaces.SHARED_CLUSTER)
_PRIVATE = (spaces.LOCAL, spaces.CONSTANT, spaces.PARAM)
_UPDATES = {"atomic_swap": "exch.b", "atomic_cmp_swap": "cas.b"} | {
    f"atomic_load_u{name}_wrap": f"{name}.u" for name in ("inc", "dec")
}
_RENAMED = {"min": "smin", "max": "smax", "fmin": "fminnum", "fmax": "fmaxnum"}


def qualifier(space: int) -> str:
    return "" if space == spaces.GENERIC else f".{spaces.PTX_NAMES[space]}"


def kind_of(opcode: str) -> str:
    """`load`, `store`, `update`, `fence`, `cast`, or nothing for a node that is none of them."""
    if match := _VECTOR_ACCESS.fullmatch(opcode):
        return match[1].lower()
    named = {"atomic_fence": "fence", "addrspacecast": "cast"}
    if opcode.removeprefix("atomic_") in ("load", "store"):
        return opcode.removeprefix("atomic_")
    return named.get(opcode) or ("update" if opcode.startswith("atomic_") else "")


def lane_count(opcode: str) -> int:
    match = _VECTOR_ACCESS.fullmatch(opcode)
    return int(match[2]) if match else 1


def update_operation(opcode: str) -> str:
    """The generic operation that an atomic applies, or nothing where PTX's own instruction defines it."""
    name = opcode.removeprefix("atomic_load_")
    return "" if opcode in _UPDATES else _RENAMED.get(name, name)


def _ordered(access: Memory, strengths: list[str], places: tuple[int, ...]) -> Iterator[Memory]:
    for ordering, scope, space in product(strengths, _SCOPES, places):
        yield access._replace(address_space=space, ordering=ordering, scope=scope)


@cache
def variants(opcode: str, vt: str) -> tuple[object, ...]:
    """The payloads of a node whose value has this type, the weakest first."""
    return tuple(_variants(opcode, vt))


def _variants(opcode: str, vt: str) -> Iterator[object]:
    """Widths are varied apart from orderings, since no instruction ties the two."""
    kind, lanes, strong = kind_of(opcode), lane_count(opcode), [*_ORDERINGS, "seq_cst"]
    plain = Memory(vt if lanes == 1 else vector(lanes, f"i{bits(vt)}"), spaces.GENERIC, 32)
    if kind == "cast":
        for space in filter(None, spaces.NAMES):
            yield from ((space, spaces.GENERIC), (spaces.GENERIC, space))
    elif kind == "fence":
        yield from _ordered(plain, strong[1:], (spaces.GENERIC,))
    elif kind == "update":
        yield from _ordered(plain, strong, _SHARED_BY_THREADS)
    else:
        places = [each for each in spaces.NAMES if kind == "load" or each != spaces.CONSTANT]
        for space, volatile in product(places, (False, True)):
            yield plain._replace(address_space=space, volatile=volatile)
            if kind == "load" and not volatile:
                yield plain._replace(address_space=space, invariant=True)
        narrower = [f"i{width}" for width in (8, 16, 32) if width < bits(vt) == scalar_bits(vt)]
        extensions = ("any", "zero", "sign") if kind == "load" else ("",)
        for element, extension, space in product(narrower if is_integer(vt) else (), extensions, places[:2]):
            type = element if lanes == 1 else vector(lanes, element)
            is_invariant = kind == "load" and space == spaces.GLOBAL
            yield Memory(type, space, 32, extension, invariant=is_invariant)
        if lanes == 1 and bits(vt) == scalar_bits(vt):
            one_way = "acquire" if kind == "load" else "release"
            yield from _ordered(plain, ["monotonic", one_way, "seq_cst"], _SHARED_BY_THREADS)


def _semantics(access: Memory, kind: str) -> tuple[str, str]:
    """The fence that must come first, and the modifiers of the access."""
    scope = _SCOPES[access.scope]
    if access.address_space in _PRIVATE:
        return "", ""
    if not access.ordering or not scope:
        return "", ".relaxed.cta" if kind == "update" else ".volatile" if access.volatile else ""
    if access.ordering != "seq_cst":
        return "", f".{_ORDERINGS[access.ordering]}.{scope}"
    return f"fence.sc.{scope}; ", f".{'relaxed' if kind == 'store' else 'acquire'}.{scope}"


def _cast(node: Node) -> str:
    """cvta works at the width of a generic pointer, and no pointer is wider."""
    (source, destination), before, after = node.spaces, bits(node.operands[0].type), bits(node.type)
    width = after if source else before
    if max(before, after) > width:
        raise UndefinedCallError
    convert = f"cvta{'' if source else '.to'}{qualifier(source or destination)}.u{width}"
    widen, narrow = f"cvt.u{width}.u{before}", f"cvt.u{after}.u{width}"
    return f".reg .b{width} cast; {widen} pointer, $pointer; {convert} cast, pointer; {narrow} $result, cast;"


def stated(node: Node) -> tuple[list[str], str]:
    """The names of the node's operands, and its PTX."""
    kind, lanes = kind_of(node.opcode), lane_count(node.opcode)
    if kind == "cast":
        return ["pointer"], _cast(node)
    access = node.memory
    if kind == "fence":
        order, scope = _ORDERINGS.get(access.ordering, "sc"), _SCOPES[access.scope]
        return [], f"fence.{order}.{scope};" if scope else ""
    fence, modifiers = _semantics(access, kind)
    modifiers += qualifier(access.address_space) + (f".v{lanes}" if lanes > 1 else "")
    width = bits(access.type) // lanes
    if kind == "update":
        values = ["expected", "new"] if node.opcode.endswith("cmp_swap") else ["value"]
        update = f"atom{modifiers}.{_UPDATES.get(node.opcode, 'exch.b')}{width}"
        return ["pointer", *values], f"{fence}{update} $result, [$pointer], ${', $'.join(values)};"
    if kind == "store":
        values = [f"value{lane}" for lane in range(lanes)] if lanes > 1 else ["value"]
        return [*values, "pointer"], f"{fence}st{modifiers}.b{width} [$pointer], {{${', $'.join(values)}}};"
    results = ", ".join(f"$result{lane}" for lane in range(lanes)) if lanes > 1 else "$result"
    cached = ".nc" if access.invariant else ""
    type = f"{'s' if access.extension == 'sign' else 'u'}{width}"
    return ["pointer"], f"{fence}ld{modifiers}{cached}.{type} {{{results}}}, [$pointer];"
