"""What the generated tests share: a few calls in, IR with its PTX and OPCODE check lines out.

A test spells the expected text itself, from the PTX ISA's syntax and LLVM's opcode names. Each register
operand is read by a volatile load, which nothing can see through, and a FileCheck variable follows it to
the instruction. So a check also fails if two operands change places.
"""

import re
import struct
import sys
from typing import NamedTuple

PAIRS = {"f16x2": "<2 x half>", "bf16x2": "<2 x bfloat>", "f32x2": "<2 x float>", "16x2": "<2 x i16>"}
IR_TYPES = {"f16": "half", "bf16": "bfloat", "f32": "float", "f64": "double", "8x4": "<4 x i8>", **PAIRS}
IR_TYPES |= {"p0": "ptr"} | {f"p{space}": f"ptr addrspace({space})" for space in (*range(1, 8), 101)}
ROUNDINGS = ("rn", "rz", "rm", "rp")
FLUSHING = '"denormal-fp-math"="preserve-sign"'
_REGISTER = "%[a-z]+[0-9]+"
_ESCAPES = {"[": r"\[", "]": r"\]", "{": "[{]", "}": "[}]", "NEW": _REGISTER}

_lines = []
_loaded = set()
_declarations = {"@memory = external addrspace(1) global [16 x i8], align 16"}


class Value(NamedTuple):
    """An operand. It prints as PTX should show it."""

    type: str
    ir: str
    ptx: str

    def __str__(self):
        return self.ptx

    @property
    def typed(self):
        return f"{ir_type(self.type)} {self.ir}"


def ir_type(name):
    return IR_TYPES.get(name, name)


def size(name):
    return int(name.lstrip("ibfsu"))


def function(attributes=""):
    """Start a function, with operands of its own."""
    name = f"case{len(_lines)}"
    _lines.extend(["  ret void", "}"] if _lines else [])
    _lines.extend([f"; PTX-LABEL: {name}(", f"; OPCODE-LABEL: name: {name}{{{{$}}}}"])
    _lines.append(f"define void @{name}() {attributes} {{")
    _loaded.clear()


def emit(code):
    """Add an instruction, and return the name of its result."""
    name = f"%v{len(_lines)}"
    _lines.append(f"  {code}" if code.startswith(("call void", "store", "fence")) else f"  {name} = {code}")
    return name


def returned(type, name):
    """A register that a call fills. Unlike a load, a call never changes its type to suit its users."""
    # On its own, a narrow integer would come back widened.
    _declarations.add(f"declare {{{ir_type(type)}}} @make_{type}()")
    result = emit(f"extractvalue {{{ir_type(type)}}} {emit(f'call {{{ir_type(type)}}} @make_{type}()')}, 0")
    _lines.append(f"  ; PTX: ld.param.{{{{b[0-9]+}}}} [[{name}:{_REGISTER}]], [retval0];")
    return Value(type, result, f"${name}")


def constant(type, number):
    spellings = {
        "f16": f"0x{struct.pack('>e', number).hex().upper()}",
        "bf16": f"0x{struct.pack('>f', number)[:2].hex().upper()}",
        "f32": f"0f{struct.pack('>f', number).hex().upper()}",
        "f64": f"0d{struct.pack('>d', number).hex().upper()}",
    }
    return Value(type, str(float(number) if type in spellings else number), spellings.get(type, str(number)))


def value(type, name, form="r"):
    """The register called `name` or, if `form` is `i`, a small constant that only that name has."""
    if form == "i":
        return constant(type, 3 + 2 * "abcd".index(name))
    name = f"{name}_{type}"
    if name not in _loaded:
        _loaded.add(name)
        if type == "i1":
            _lines.append(f'  %{name} = call i1 asm sideeffect "mov.pred $0, 0;", "=b"()')
        else:
            _lines.append(f"  %{name} = load volatile {ir_type(type)}, ptr addrspace(1) @memory")
        source = "mov.pred" if type == "i1" else "ld.volatile.global.{{[bsu][0-9]+}}"
        _lines.append(f"  ; PTX: {source} [[{name}:{_REGISTER}]],")
    return Value(type, f"%{name}", f"${name}")


def values(type, forms):
    return [value(type, name, form) for name, form in zip("abcd", forms, strict=False)]


def keep(type, name):
    if type == "i1":
        emit(f'call void asm sideeffect "", "b"(i1 {name})')
    else:
        emit(f"store volatile {ir_type(type)} {name}, ptr addrspace(1) @memory")


def call(name, results, *operands):
    """Call llvm.<name>, and keep its first result."""
    types = ", ".join(map(ir_type, results))
    returned = f"{{{types}}}" if len(results) > 1 else types or "void"
    result = emit(f"call {returned} @llvm.{name}({', '.join(each.typed for each in operands)})")
    if results:
        keep(results[0], emit(f"extractvalue {returned} {result}, 0") if len(results) > 1 else result)


def _check_text(match):
    return f"[[{match[0][1:]}]]" if match[0][0] == "$" else f"{{{{{_ESCAPES[match[0]]}}}}}"


def expect(opcode, *ptx):
    """The last instruction selects `opcode` and prints these lines. `NEW` stands for any register."""
    _lines.append(f"  ; OPCODE: {{{{ }}}}{opcode}{{{{( |$)}}}}")
    for line in ptx:
        _lines.append("  ; PTX: {{[[:space:]]}}" + re.sub(r"\$\w+|NEW|[][{}]", _check_text, line))


def spelt(mnemonic, *operands):
    return f"{mnemonic} {', '.join(map(str, operands))};" if operands else f"{mnemonic};"


def braces(operands):
    return f"{{{', '.join(map(str, operands))}}}"


def at(address):
    """The pointer, as an operand that PTX puts in brackets."""
    return address._replace(ptx=f"[{address}]")


def intrinsic(name, results, operands, opcode, mnemonic):
    """A call that becomes one instruction, with the same operands in the same order."""
    call(name, results, *operands)
    expect(opcode, spelt(mnemonic, *(["|".join(["NEW"] * len(results))] if results else []), *operands))


def binary(operation, type, forms, opcode, mnemonic, attributes=""):
    function(attributes)
    a, b = values(type, forms)
    keep(type, emit(f"{operation} {a.typed}, {b.ir}"))
    expect(opcode, spelt(mnemonic, "NEW", a, b))


def write(*parts):
    """Print the test that the command line names, with any more arguments; by default, the first."""
    name, *arguments = sys.argv[1:] or [parts[0].__name__]
    {part.__name__: part for part in parts}[name](*arguments)
    print(*sorted(_declarations), *_lines, "  ret void", "}", sep="\n")
