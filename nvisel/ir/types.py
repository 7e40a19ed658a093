"""The types of LLVM IR.

Types are interned, so they are compared with `is`, and `str` spells them as IR does. Make them with the
functions below. A named structure is the exception: each module makes its own, equal to no other.
"""

from __future__ import annotations

from functools import cache
from typing import Literal

from nvisel.semantics.formats import FORMATS

Kind = Literal[
    "integer",
    "float",
    "pointer",
    "vector",
    "array",
    "struct",
    "function",
    "void",
    "label",
    "metadata",
    "token",
]


class Type:
    """One class for every kind of type. A field that the kind lacks is zero, empty or `VOID`."""

    __slots__ = (
        "address_space",
        "bits",
        "count",
        "depth",
        "element",
        "fields",
        "format",
        "is_aggregate",
        "kind",
        "leaves",
        "name",
        "opaque",
        "packed",
        "scalar",
        "variadic",
    )

    def __init__(self, kind: Kind, name: str = "", bits: int = 0, element: Type | None = None) -> None:
        self.kind = kind
        self.name = name
        """`i32`, `bfloat` or `%struct.S`; empty for a type that is spelt from its parts."""
        self.bits = bits
        """The width of an integer or a float."""
        self.address_space = 0
        self.element: Type = element or (self if kind == "void" else VOID)
        """The element of a vector or an array, or the result of a function."""
        self.count = 0
        self.fields: tuple[Type, ...] = ()
        """The members of a structure, or the parameters of a function."""
        self.depth: int = element.depth + 1 if element else 0
        self.leaves = 1
        """How many scalars it is made of. An empty aggregate counts as one."""
        self.opaque = self.packed = self.variadic = False
        self.format = FORMATS.get(self.mangled) if kind == "float" else None
        """Of a float that NVPTX has arithmetic for."""
        self.scalar: Type = self.element if kind == "vector" else self
        """The element of a vector, and any other type itself."""
        self.is_aggregate = kind in ("struct", "array")

    def set_fields(self, fields: tuple[Type, ...], packed: bool) -> None:
        """Give a new structure its body."""
        self.fields, self.packed = fields, packed
        self.depth = 1 + max((field.depth for field in fields), default=0)
        self.leaves = sum(field.leaves for field in fields) or 1

    def member(self, index: int) -> Type:
        """The type at an index of a structure, an array or a vector."""
        return self.fields[index] if self.kind == "struct" else self.element

    def with_scalar(self, scalar: Type) -> Type:
        """The same shape, vector or not, around another scalar."""
        return vector_type(scalar, self.count) if self.kind == "vector" else scalar

    def __repr__(self) -> str:
        if self.name:
            return self.name
        if self.kind == "array":
            return f"[{self.count} x {self.element}]"
        if self.kind == "vector":
            return f"<{self.count} x {self.element}>"
        fields = ", ".join([*map(repr, self.fields), *(["..."] if self.variadic else [])])
        if self.kind == "function":
            return f"{self.element} ({fields})"
        body = f"{{ {fields} }}" if fields else "{}"
        return f"<{body}>" if self.packed else body

    @property
    def mangled(self) -> str:
        """The suffix that stands for this type in the name of an overloaded intrinsic."""
        if self.kind == "pointer":
            return f"p{self.address_space}"
        if self.kind == "float":
            return {"bfloat": "bf16", "ppc_fp128": "ppcf128"}.get(self.name, f"f{self.bits}")
        if self.kind in ("vector", "array"):
            return f"{self.kind[0]}{self.count}{self.element.mangled}"
        if self.kind == "struct":
            inner = f"_{self.name[1:]}" if self.name else "l_" + "".join(f.mangled for f in self.fields)
            return f"s{inner}s"
        return {"void": "isVoid", "metadata": "Metadata"}.get(self.name, self.name)


_interned: dict[tuple[object, ...], Type] = {}


@cache
def integer_type(bits: int, /) -> Type:
    return Type("integer", f"i{bits}", bits)


def pointer_type(address_space: int = 0) -> Type:
    key = ("pointer", address_space)
    if key not in _interned:
        made = _interned[key] = Type("pointer", f"ptr addrspace({address_space})" if address_space else "ptr")
        made.address_space = address_space
    return _interned[key]


@cache
def vector_type(element: Type, count: int, /) -> Type:
    made = Type("vector", element=element)
    made.count = made.leaves = count
    return made


@cache
def array_type(element: Type, count: int, /) -> Type:
    made = Type("array", element=element)
    made.count, made.leaves = count, count * element.leaves or 1
    return made


def struct_type(fields: tuple[Type, ...], packed: bool = False) -> Type:
    key = ("struct", fields, packed)
    if key not in _interned:
        made = _interned[key] = Type("struct")
        made.set_fields(fields, packed)
    return _interned[key]


def function_type(result: Type, parameters: tuple[Type, ...], variadic: bool = False) -> Type:
    key = ("function", result, parameters, variadic)
    if key not in _interned:
        made = _interned[key] = Type("function", element=result)
        made.fields, made.variadic = parameters, variadic
    return _interned[key]


VOID: Type = Type("void", "void")
LABEL = Type("label", "label")
METADATA = Type("metadata", "metadata")
TOKEN = Type("token", "token")
HALF = Type("float", "half", 16)
BFLOAT = Type("float", "bfloat", 16)
FLOAT = Type("float", "float", 32)
DOUBLE = Type("float", "double", 64)
X86_FP80 = Type("float", "x86_fp80", 80)
FP128 = Type("float", "fp128", 128)
PPC_FP128 = Type("float", "ppc_fp128", 128)
I1, I8, I16, I32, I64 = map(integer_type, (1, 8, 16, 32, 64))
PTR = pointer_type()
