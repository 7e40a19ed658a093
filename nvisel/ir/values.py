"""The values of LLVM IR, and the blocks, functions and modules that hold them.

Values are compared by identity, constants too: two equal constants need not be one object. There are no
use lists. Names are held without their sigil and quotes; an unnamed value has its number, as text.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, TypeAlias

from nvisel.diagnostics import Source, Span
from nvisel.ir.opcodes import Opcode
from nvisel.ir.types import I8, LABEL, METADATA, PTR, VOID, Type, array_type, pointer_type
from nvisel.semantics.formats import FORMATS

Attributes: TypeAlias = dict[str, Any]
"""Attributes by name, with groups resolved: `nounwind` is True, `align 8` is 8, `byval(T)` is the Type,
`range(i32 0, 32)` is (0, 32), `"key"="value"` is the text ("" without one), `memory(none)` is "none"."""

NO_FLAGS: frozenset[str] = frozenset()
NOTHING: Mapping[str, Any] = {}
TERMINATORS = frozenset(("ret", "br", "switch", "unreachable"))


class Value:
    __slots__ = ("type",)
    type: Type


class Constant(Value):
    __slots__ = ()


class ConstantInt(Constant):
    """A scalar integer. `value` is its bits, never negative."""

    __slots__ = ("value",)

    def __init__(self, type: Type, value: int) -> None:
        self.type = type
        self.value = value & (1 << type.bits) - 1

    @property
    def signed(self) -> int:
        return self.value - (self.value >> self.type.bits - 1 << self.type.bits)


class ConstantFloat(Constant):
    """A scalar float, held as its bits in its own format."""

    __slots__ = ("bits",)

    def __init__(self, type: Type, bits: int) -> None:
        self.type = type
        self.bits = bits

    @property
    def value(self) -> float:
        return FORMATS[self.type.mangled].decode(self.bits)


class Undef(Constant):
    """`undef` or `poison`, of any type."""

    __slots__ = ("poison",)

    def __init__(self, type: Type, poison: bool = False) -> None:
        self.type = type
        self.poison = poison


class Zero(Constant):
    """`null`, or `zeroinitializer` of a vector or an aggregate. A zero number is never one of these."""

    __slots__ = ()

    def __init__(self, type: Type) -> None:
        self.type = type


class ConstantAggregate(Constant):
    """A vector, an array or a structure, element by element. A `splat` is spelt out."""

    __slots__ = ("elements",)

    def __init__(self, type: Type, elements: list[Constant]) -> None:
        self.type = type
        self.elements = elements


class ConstantBytes(Constant):
    """`c"..."`: an array of i8."""

    __slots__ = ("data",)

    def __init__(self, data: bytes) -> None:
        self.type = array_type(I8, len(data))
        self.data = data


class ConstantExpression(Constant):
    """A cast, `getelementptr` or arithmetic on constants. Its fields mean what an Instruction's do."""

    __slots__ = ("element_type", "flags", "opcode", "operands")

    def __init__(
        self,
        opcode: str,
        type: Type,
        operands: list[Constant],
        flags: frozenset[str] = NO_FLAGS,
        element_type: Type = VOID,
    ) -> None:
        self.opcode: Opcode = opcode  # type: ignore[assignment]
        self.type = type
        self.operands = operands
        self.flags = flags
        self.element_type = element_type


class GlobalValue(Constant):
    """A variable, a function or an alias. `type` is a pointer; `value_type` is what it points to."""

    __slots__ = ("linkage", "metadata", "name", "properties", "span", "value_type")

    def __init__(self, name: str, value_type: Type, address_space: int, span: Span | None) -> None:
        self.type = pointer_type(address_space)
        self.name = name
        self.value_type = value_type
        self.span = span
        self.linkage = "external"
        self.properties: Attributes = {}
        """Whatever else is written on it: `align`, `section`, `comdat`, `hidden`, `thread_local`..."""
        self.metadata: dict[str, MetadataNode] = {}

    @property
    def align(self) -> int | None:
        return self.properties.get("align")


class GlobalVariable(GlobalValue):
    __slots__ = ("annotations", "constant", "initializer")

    def __init__(self, name: str, value_type: Type, address_space: int, span: Span | None = None) -> None:
        super().__init__(name, value_type, address_space, span)
        self.constant = False
        self.initializer: Constant | None = None
        self.annotations: dict[str, int] = {}
        """From `!nvvm.annotations`, once upgraded: `texture`, `surface`, `sampler` or `managed`."""


class Alias(GlobalValue):
    __slots__ = ("aliasee",)
    aliasee: Constant


class InlineAsm(Value):
    """The callee of an inline-assembly call. `flags` may hold `sideeffect`, `alignstack`..."""

    __slots__ = ("constraints", "flags", "text")

    def __init__(self, text: str, constraints: str, flags: frozenset[str]) -> None:
        self.type = PTR
        self.text = text
        self.constraints = constraints
        self.flags = flags


class MetadataNode:
    """`!{...}` has `operands`. `!DIFile(...)` has a `kind`, "DIFile", and `fields`."""

    __slots__ = ("fields", "kind", "operands")

    def __init__(self) -> None:
        self.kind = ""
        self.operands: list[Metadata] = []
        self.fields: dict[str, Metadata] = {}


Metadata: TypeAlias = "MetadataNode | Value | str | int | None"


class MetadataValue(Value):
    """An argument of type `metadata`."""

    __slots__ = ("content",)

    def __init__(self, content: Metadata) -> None:
        self.type = METADATA
        self.content = content


class Argument(Value):
    __slots__ = ("attributes", "index", "name", "span")

    def __init__(self, type: Type, name: str, index: int, attributes: Attributes, span: Span | None) -> None:
        self.type = type
        self.name = name
        self.index = index
        self.attributes = attributes
        self.span = span


class Instruction(Value):
    """Any instruction. `operands` are in the order that IR writes them, and never hold a block:

    | opcode                    | operands                  | extras                                        |
    |---------------------------|---------------------------|-----------------------------------------------|
    | icmp, fcmp                | left, right               | predicate                                     |
    | alloca                    | count (i32 1 by default)  | element_type, align                           |
    | load                      | pointer                   | align, ordering, scope                        |
    | store                     | value, pointer            | align, ordering, scope                        |
    | atomicrmw                 | pointer, value            | operation, align, ordering, scope             |
    | cmpxchg                   | pointer, expected, new    | align, ordering, failure_ordering, scope      |
    | fence                     |                           | ordering, scope                               |
    | getelementptr             | pointer, indices...       | element_type                                  |
    | extractvalue, insertvalue | aggregate[, value]        | indices                                       |
    | shufflevector             | left, right               | indices: the mask, with -1 for poison         |
    | phi                       | incoming values           | blocks: where each comes from                 |
    | br                        | [condition]               | blocks: (target) or (if true, if false)       |
    | switch                    | condition, case values... | blocks: (default, the cases' targets...)      |
    | call                      | arguments                 | callee, signature, convention, the attributes |

    `flags` holds every bare word: nuw, nsw, exact, disjoint, nneg, samesign, inbounds, nusw, volatile, weak,
    and the fast-math flags (`fast` comes with all seven that it implies).
    """

    __slots__ = ("__dict__", "block", "flags", "name", "opcode", "operands", "span")

    block: Block
    metadata: Mapping[str, MetadataNode] = NOTHING
    predicate = ""
    operation = ""
    element_type: Type = VOID
    align = 0
    """In bytes. Where the IR gives none it is 0 until the module is prepared, which fills it in."""
    ordering = ""
    """Empty unless the access is atomic."""
    failure_ordering = ""
    scope = ""
    """The `syncscope`; empty means the whole system."""
    indices: Sequence[int] = ()
    blocks: Sequence[Block] = ()
    callee: Value | None = None
    signature: Type = VOID
    """The function type that the call is made with."""
    convention = ""
    attributes: Mapping[str, Any] = NOTHING
    result_attributes: Mapping[str, Any] = NOTHING
    argument_attributes: Sequence[Mapping[str, Any]] = ()
    """One for each argument of a call."""

    def __init__(
        self,
        opcode: str,
        type: Type,
        operands: list[Value],
        span: Span | None = None,
        flags: frozenset[str] = NO_FLAGS,
        name: str = "",
    ) -> None:
        self.opcode: Opcode = opcode  # type: ignore[assignment]
        self.type = type
        self.operands = operands
        self.span = span
        self.flags = flags
        self.name = name

    @property
    def inputs(self) -> list[Value]:
        """Every value used: the operands, and the callee of a call."""
        return self.operands if self.callee is None else [*self.operands, self.callee]

    @property
    def callee_name(self) -> str:
        """The name of the function that is called directly, or else empty."""
        return self.callee.name if isinstance(self.callee, Function) else ""

    @property
    def merged_ordering(self) -> str:
        """The weakest ordering of a `cmpxchg` that serves both its success and its failure."""
        if self.failure_ordering == "acquire":
            return {"monotonic": "acquire", "release": "acq_rel"}.get(self.ordering, self.ordering)
        return "seq_cst" if self.failure_ordering == "seq_cst" else self.ordering


class Block(Value):
    """Phis first and one terminator last."""

    __slots__ = ("instructions", "name", "span")

    def __init__(self, name: str, span: Span | None = None) -> None:
        self.type = LABEL
        self.name = name
        self.span = span
        self.instructions: list[Instruction] = []

    @property
    def terminator(self) -> Instruction:
        return self.instructions[-1]

    @property
    def successors(self) -> Sequence[Block]:
        return self.instructions[-1].blocks

    def phis(self) -> Iterator[Instruction]:
        for instruction in self.instructions:
            if instruction.opcode != "phi":
                return
            yield instruction


class Function(GlobalValue):
    """A definition, or with no blocks a declaration. `value_type` is its function type."""

    __slots__ = (
        "arguments",
        "attributes",
        "blocks",
        "convention",
        "locations",
        "name_clashes",
        "result_attributes",
    )

    def __init__(self, name: str, signature: Type, span: Span | None = None, address_space: int = 0) -> None:
        super().__init__(name, signature, address_space, span)
        self.arguments = [Argument(type, "", index, {}, span) for index, type in enumerate(signature.fields)]
        self.blocks: list[Block] = []
        self.convention = ""
        """`ptx_kernel`, `ptx_device`, `fastcc`..., or empty for C's."""
        self.attributes: Attributes = {}
        self.result_attributes: Attributes = {}
        self.locations: dict[Span | None, MetadataNode] = {}
        """Once prepared, each instruction's `!dbg` by its span, which whatever is made from it keeps."""
        self.name_clashes = 0

    @property
    def result_type(self) -> Type:
        return self.value_type.element

    @property
    def is_emitted(self) -> bool:
        """Whether code is made for it: it has a body, and not just one to inline from."""
        return bool(self.blocks) and self.linkage != "available_externally"

    @property
    def is_kernel(self) -> bool:
        return self.convention == "ptx_kernel"

    @property
    def is_intrinsic(self) -> bool:
        return self.name.startswith("llvm.")

    def instructions(self) -> Iterator[Instruction]:
        return chain.from_iterable(map(attrgetter("instructions"), self.blocks))


class Module:
    """Functions, variables and aliases are each held by name, in the order of the file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.triple = ""
        self.data_layout = ""
        self.asm: list[str] = []
        self.functions: dict[str, Function] = {}
        self.variables: dict[str, GlobalVariable] = {}
        self.aliases: dict[str, Alias] = {}
        self.metadata: dict[str, list[MetadataNode]] = {}
        """Named metadata, such as `nvvm.annotations`."""
        self.recent_spellings: dict[str, tuple[str, Span]] = {}
        """The words that LLVM 21 cannot read, each with its release (unless an attribute) and place."""
        self.is_prepared = False
        """Whether llc's IR passes have been run on it already."""

    def declare(self, name: str, signature: Type) -> Function:
        """The function of that name, declared first if there is none of that type."""
        if name not in self.functions or self.functions[name].value_type is not signature:
            self.functions[name] = Function(name, signature)
        return self.functions[name]


def zero(type: Type) -> Constant:
    """The value of a type whose bits are all clear."""
    if type.kind == "integer":
        return ConstantInt(type, 0)
    return ConstantFloat(type, 0) if type.kind == "float" else Zero(type)


def element_of(constant: Constant, index: int) -> Constant | None:
    """An element of a constant vector or aggregate, however it is held; None for an expression."""
    if isinstance(constant, ConstantAggregate):
        return constant.elements[index]
    if isinstance(constant, ConstantBytes):
        return ConstantInt(I8, constant.data[index])
    if isinstance(constant, Undef):
        return Undef(constant.type.member(index), constant.poison)
    return zero(constant.type.member(index)) if isinstance(constant, Zero) else None
