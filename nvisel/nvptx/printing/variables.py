"""A global variable in, its PTX declaration out, with the initialiser in whichever form PTX needs.

PTX has no generic variables, so one in address space 0 lives in global memory.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.context import ModuleContext
from nvisel.diagnostics import error, not_modelled
from nvisel.machinecode import FloatImmediate
from nvisel.nvptx import abi
from nvisel.nvptx.printing.instruction import float_text
from nvisel.nvptx.printing.signature import STATE_SPACES, scalar_type
from nvisel.nvptx.release import release_of
from nvisel.semantics import spaces
from nvisel.semantics.valuetypes import signed

_LARGEST_INITIALISER = 1 << 26
_ADDRESS_MODES = ("wrap", "clamp_to_border", "clamp_to_edge", "wrap", "mirror")
_INTEGER_OPERATIONS = {"add": int.__add__, "sub": int.__sub__, "mul": int.__mul__, "xor": int.__xor__}


def in_dependency_order(module: ir.Module) -> list[ir.GlobalVariable]:
    """The variables, each after those that its initialiser mentions."""
    done: dict[ir.GlobalVariable, None] = {}
    for root in module.variables.values():
        path = {root: abi.globals_in(root.initializer)}
        while path:
            variable = next(reversed(path))
            needed = next(path[variable], None)
            if needed is None:
                done[path.popitem()[0]] = None
            elif needed in path:
                message = f"circular dependency: the initialiser of '{needed.name}' needs its own address"
                raise error(message, needed.span).as_in_llc("circular")
            elif isinstance(needed, ir.GlobalVariable) and needed not in done:
                path[needed] = abi.globals_in(needed.initializer)
    return list(done)


def print_variable(variable: ir.GlobalVariable, context: ModuleContext) -> str:
    name, type, layout = abi.symbol(variable), variable.value_type, context.layout
    space = STATE_SPACES.get(variable.type.address_space or spaces.GLOBAL)
    if space is None:
        message = f"PTX has no variables in address space {variable.type.address_space}"
        raise error(message, variable.span).as_in_llc(
            "variable space", AddressSpace=variable.type.address_space
        )
    linkage = _linkage(variable, space, context)
    for annotation, kind in (("texture", ".texref"), ("surface", ".surfref")):
        if annotation in variable.annotations:
            return f"{linkage}.global {kind} {name};"
    if "sampler" in variable.annotations and variable.initializer:
        return f"{linkage}.global .samplerref {name}{_sampler_state(variable.initializer)};"
    text = linkage + space
    if "managed" in variable.annotations:
        if context.subtarget.ptx < 40 or context.subtarget.sm < 30:
            raise error("a managed variable needs sm_30 with PTX 4.0 or later", variable.span).as_in_llc(
                "managed"
            )
        text += " .attribute(.managed)"
    text += f" .align {variable.align or layout.preferred_alignment(type)}"
    image = _Image(variable, context)
    if image.is_needed and space not in (".global", ".const"):
        message = f"'{name}' has an initial value, which a variable in {space} cannot have"
        raise error(message, variable.span).as_in_llc(
            "initial value", getName=variable.name, getAddressSpace=variable.type.address_space
        )
    size = layout.store_size(type)
    if type.kind in ("integer", "float", "pointer") and size <= 8:
        kind = scalar_type(type, variable.span, context)
        if variable.initializer is None and type.kind == "pointer":
            kind = f"b{kind[1:]}"
        return f"{text} .{kind} {name}{f' = {image.as_scalar()}' if image.is_needed else ''};"
    if image.is_needed:
        element, count, values = image.as_array(size)
        return f"{text} .{element} {name}[{count}] = {{{', '.join(values)}}};"
    if size:
        return f"{text} .b8 {name}[{size}];"
    return f"{text} .b8 {name}{'' if variable.initializer else '[]'};"


def _linkage(variable: ir.GlobalVariable, space: str, context: ModuleContext) -> str:
    if variable.linkage == "external":
        return ".visible " if variable.initializer else ".extern "
    if variable.linkage == "common" and space == ".global" and context.subtarget.ptx >= 50:
        return ".common "
    return "" if abi.is_local(variable) or variable.linkage in ("extern_weak", "appending") else ".weak "


def _sampler_state(initializer: ir.Constant) -> str:
    """OpenCL packs a sampler's addressing mode, normalisation and filter into an integer."""
    if not isinstance(initializer, ir.ConstantInt):
        return ""
    bits = initializer.value
    mode = _ADDRESS_MODES[min(bits & 7, 4)]
    fields = [f"addr_mode_{axis} = {mode}" for axis in range(3)]
    fields.append(f"filter_mode = {'linear' if bits >> 4 & 3 == 1 else 'nearest'}")
    if not bits & 8:
        fields.append("force_unnormalized_coords = 1")
    return f" = {{ {', '.join(fields)} }}"


class _Image:
    """An initialiser as it lies in memory: bytes up to the last that is not zero, and addresses."""

    def __init__(self, variable: ir.GlobalVariable, context: ModuleContext) -> None:
        self.variable = variable
        self.context = context
        self.data = bytearray()
        self.addresses: dict[int, tuple[str, int]] = {}
        """The expression and the width in bytes of the address at each offset."""
        pending = [(variable.initializer, variable.value_type, 0)] if variable.initializer else []
        while pending:
            pending += self._place(*pending.pop())
        context.totals["initialised bytes"] += len(self.data)
        self.data = self.data.rstrip(b"\0")
        self.is_needed = bool(self.data or self.addresses)

    def _place(self, value: ir.Constant, type: ir.Type, at: int) -> list[tuple[ir.Constant, ir.Type, int]]:
        """Store a scalar, or return the parts of an aggregate with their offsets."""
        layout = self.context.layout
        if isinstance(value, ir.ConstantBytes):
            self._write(at, value.data)
        elif isinstance(value, ir.ConstantAggregate):
            elements = value.elements
            if type.kind == "struct":
                offsets = [at + offset for offset in layout.offsets(type)]
                return list(zip(elements, type.fields, offsets, strict=True))
            stride = layout.size(type.element) * 8 if type.kind == "array" else layout.bits(type.element)
            if stride % 8 == 0:
                return [(each, type.element, at + index * stride // 8) for index, each in enumerate(elements)]
            fields = [self._evaluate(each, type.element)[1] % (1 << stride) for each in elements]
            packed = sum(field << index * stride for index, field in enumerate(fields))
            self._write(at, packed.to_bytes(layout.store_size(type), "little"))
        elif not isinstance(value, ir.Zero | ir.Undef):
            base, number = self._evaluate(value, type)
            size = layout.store_size(type)
            if base:
                number = signed(number, layout.bits(type))
                self._write(at, b"")
                self.addresses[at] = f"{base}{number:+}" if number else base, size
            elif number and type.kind == "pointer":
                self._write(at, b"")
                self.addresses[at] = str(signed(number, 64)), size
            else:
                self._write(at, (number % (1 << layout.bits(type))).to_bytes(size, "little"))
        return []

    def _write(self, at: int, data: bytes) -> None:
        if self.context.totals["initialised bytes"] + at > _LARGEST_INITIALISER:
            message = (
                f"the module's initialisers are larger than the limit of {_LARGEST_INITIALISER >> 20} MiB"
            )
            raise error(message, self.variable.span)
        if at > len(self.data):
            self.data += bytes(at - len(self.data))
        self.data[at : at + len(data)] = data

    def _evaluate(self, value: ir.Constant, type: ir.Type, is_generic: bool = False) -> tuple[str, int]:
        """A scalar as a symbol, which may be empty, plus a number."""
        layout = self.context.layout
        is_generic |= type is ir.PTR
        match value:
            case ir.ConstantInt():
                return "", value.value
            case ir.ConstantFloat():
                return "", value.bits
            case ir.Zero() | ir.Undef():
                return "", 0
            case ir.GlobalValue():
                converts = is_generic and isinstance(value, ir.GlobalVariable)
                return f"generic({abi.symbol(value)})" if converts else abi.symbol(value), 0
        assert isinstance(value, ir.ConstantExpression)
        opcode, first = value.opcode, value.operands[0]
        if type.kind != "vector" and first.type.kind != "vector":
            base, number = self._evaluate(first, first.type, is_generic and opcode != "inttoptr")
            if opcode in ("bitcast", "trunc", "inttoptr", "ptrtoint"):
                return base, number if base else number % (1 << layout.bits(first.type))
            if opcode == "addrspacecast" and (type is ir.PTR or not base):
                return base, number
            others = [self._evaluate(operand, operand.type) for operand in value.operands[1:]]
            if not any(symbol for symbol, _ in others):
                if opcode == "getelementptr":
                    return base, number + self._offset(value, [index for _, index in others])
                if opcode in _INTEGER_OPERATIONS and (opcode in ("add", "sub") or not base):
                    return base, _INTEGER_OPERATIONS[opcode](number, others[0][1])
        raise not_modelled(f"this '{opcode}' expression in a static initialiser", self.variable.span)

    def _offset(self, address: ir.ConstantExpression, indices: list[int]) -> int:
        layout = self.context.layout
        type, offset = ir.array_type(address.element_type, 0), 0
        for operand, index in zip(address.operands[1:], indices, strict=True):
            index = signed(index, operand.type.bits)
            offset += (
                layout.offsets(type)[index] if type.kind == "struct" else index * layout.size(type.element)
            )
            type = type.member(index)
        return offset

    def _bytes_as_text(self) -> list[str]:
        """Equal bytes share one string, or a large table would take gigabytes."""
        return list(map([str(byte) for byte in range(256)].__getitem__, self.data))

    def as_scalar(self) -> str:
        type, number = self.variable.value_type, int.from_bytes(self.data, "little")
        if self.addresses:
            return self.addresses[0][0]
        if type.kind == "float":
            return float_text(FloatImmediate(f"f{type.bits}", number))
        width = self.context.layout.bits(type)
        # A load takes the spare bits of an integer of odd width for zeros.
        is_signed = width in (8, 16, 32, 64) or release_of(self.context.description).prints_odd_widths
        return str(signed(number, width) if is_signed else number)

    def as_array(self, size: int) -> tuple[str, int, list[str]]:
        """The element type, the length and the elements."""
        if not self.addresses:
            return "b8", size, self._bytes_as_text()
        self._write(size, b"")
        word = self.context.layout.pointer_bits() // 8
        are_words = all(at % word == 0 and width == word for at, (_, width) in self.addresses.items())
        if are_words and size % word == 0:
            values = [str(int.from_bytes(self.data[at : at + word], "little")) for at in range(0, size, word)]
            for at, (expression, _) in self.addresses.items():
                values[at // word] = expression
            return f"u{word * 8}", size // word, values
        if not self.context.subtarget.has("hasMaskOperator"):
            name = self.variable.name
            message = f"'{name}' holds an address that is not aligned, which needs PTX 7.1 or later"
            raise error(message, self.variable.span).as_in_llc("packed pointers", getName=name)
        values = self._bytes_as_text()
        for at, (expression, width) in self.addresses.items():
            for byte in range(min(width, word)):
                values[at + byte] = f"0x{0xFF << 8 * byte:X}({expression})"
        return "u8", size, values
