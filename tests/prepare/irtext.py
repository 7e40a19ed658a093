"""Prints a module as IR text again, so that LLVM's own tools can check and run what nvisel has made of it."""

from nvisel import ir
from nvisel.ir.typing_rules import CASTS


def quote(text):
    data = text if isinstance(text, bytes) else text.encode(errors="surrogateescape")
    return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\{b:02X}" for b in data) + '"'


def attributes(found):
    words = []
    for key, value in found.items():
        if value is True and key != "varargs":
            words.append(key)
        elif key in ("memory", "captures", "nofpclass") or type(value) in (int, ir.Type):
            words.append(f"align {value}" if key == "align" else f"{key}({value})")
        elif "-" in key or "." in key:
            words.append(f"{quote(key)}={quote(value)}")
    return " ".join(words)


def number(value):
    if value.type is ir.FP128:
        return f"0xL{value.bits & (1 << 64) - 1:016X}{value.bits >> 64:016X}"
    if value.type.bits == 16:
        return f"0x{'H' if value.type is ir.HALF else 'R'}{value.bits:04X}"
    return f"0x{value.bits if value.type is ir.DOUBLE else ir.DOUBLE.format.constant(value.value):016X}"


class Printer:
    def __init__(self):
        self.names = {}
        self.structs = {}

    def type(self, type):
        for part in (type.element, *type.fields):
            if part is not ir.VOID:
                self.type(part)
        if type.kind == "struct" and type.name:
            self.structs[type.name] = type
        return str(type)

    def typed(self, *values):
        return ", ".join(f"{self.type(value.type)} {self.value(value)}" for value in values)

    def value(self, value):
        match value:
            case ir.GlobalValue():
                return "@" + quote(value.name)
            case ir.ConstantInt():
                return str(value.signed)
            case ir.ConstantFloat():
                return number(value)
            case ir.Undef():
                return "poison" if value.poison else "undef"
            case ir.Zero():
                return "zeroinitializer"
            case ir.ConstantBytes():
                return "c" + quote(value.data)
            case ir.ConstantAggregate():
                shape = {"vector": "<%s>", "array": "[%s]"}.get(value.type.kind, "{%s}")
                return ("<{%s}>" if value.type.packed else shape) % self.typed(*value.elements)
            case ir.ConstantExpression():
                first = f"{self.type(value.element_type)}, " * (value.opcode == "getelementptr")
                last = f" to {value.type}" * (value.opcode in CASTS)
                flags = " ".join(sorted(value.flags))
                return f"{value.opcode} {flags}({first}{self.typed(*value.operands)}{last})"
            case ir.InlineAsm():
                flags = " ".join(sorted(value.flags, reverse=True))
                return f"asm {flags} {quote(value.text)}, {quote(value.constraints)}"
            case ir.MetadataValue():
                return "!{}"
        return self.names.setdefault(value, f"%v{len(self.names)}")

    def body(self, each):
        opcode, operands = each.opcode, each.operands
        if opcode == "call":
            arguments = ", ".join(
                f"{self.type(value.type)} {attributes(stated)} {self.value(value)}"
                for value, stated in zip(operands, each.argument_attributes, strict=True)
            )
            for stated in each.argument_attributes:
                self.type(stated.get("byval", ir.I8))
            start = f"{each.convention} {attributes(each.result_attributes)} {self.type(each.signature)}"
            return f"{start} {self.value(each.callee)}({arguments}) {attributes(each.attributes)}"
        if opcode == "phi":
            pairs = zip(operands, each.blocks, strict=True)
            return f"{each.type} " + ", ".join(f"[{self.value(v)}, {self.value(b)}]" for v, b in pairs)
        if opcode == "switch":
            cases = " ".join(map(self.typed, operands[1:], each.blocks[1:]))
            return f"{self.typed(operands[0], each.blocks[0])} [{cases}]"
        if len(operands) == 2 and (
            each.predicate
            or (
                each.type is operands[0].type is operands[1].type
                and opcode not in ("shufflevector", "atomicrmw")
            )
        ):
            return f"{each.predicate} {self.typed(operands[0])}, {self.value(operands[1])}"
        text = self.typed(*operands, *each.blocks) or "void" * (opcode == "ret")
        if opcode in ("load", "alloca", "getelementptr"):
            text = f"{self.type(each.type if opcode == 'load' else each.element_type)}, {text}"
        if opcode == "shufflevector":
            lanes = ", ".join(f"i32 {lane if lane >= 0 else 'poison'}" for lane in each.indices)
            return f"{text}, <{len(each.indices)} x i32> <{lanes}>"
        text += f" to {each.type}" * (opcode in CASTS) + f", {each.type}" * (opcode == "va_arg")
        text += "".join(f", {index}" for index in each.indices)
        text += (
            f" syncscope({quote(each.scope)})" * bool(each.scope)
            + f" {each.ordering} {each.failure_ordering}"
        )
        text += f", align {each.align}" * bool(each.align)
        if opcode == "alloca":
            text += f", addrspace({each.type.address_space})"
        return f"{each.operation} {text}" + ", !invariant.load !{}" * ("invariant.load" in each.metadata)

    def instruction(self, each):
        flags = sorted(each.flags, key=lambda flag: (flag != "weak", flag))
        atomic = ["atomic"] * (bool(each.ordering) and each.opcode in ("load", "store"))
        words = [each.opcode, *atomic, *flags, self.body(each)]
        return "  " + f"{self.value(each)} = " * (each.type is not ir.VOID) + " ".join(words)

    def function(self, function):
        self.names = {}
        parameters = []
        for argument in function.arguments:
            self.type(argument.attributes.get("byval") or argument.attributes.get("sret") or ir.I8)
            parameters.append(
                f"{self.type(argument.type)} {attributes(argument.attributes)} {self.value(argument)}"
            )
        parameters += ["..."] * function.value_type.variadic
        result = f"{attributes(function.result_attributes)} {self.type(function.result_type)}"
        head = f"{function.linkage} {function.convention} {result} {self.value(function)}"
        head += f"({', '.join(parameters)}) {attributes(function.attributes)}"
        if not function.blocks:
            return [f"declare {head}"]
        lines = [f"define {head} {{"]
        for block in function.blocks:
            lines += [self.value(block)[1:] + ":", *map(self.instruction, block.instructions)]
        return [*lines, "}"]

    def variable(self, variable):
        linkage = "" if variable.linkage == "external" and variable.initializer else variable.linkage
        kind = f"addrspace({variable.type.address_space}) {'constant' if variable.constant else 'global'}"
        content = self.typed(variable.initializer) if variable.initializer else self.type(variable.value_type)
        return f"{self.value(variable)} = {linkage} {kind} {content}" + f", align {variable.align}" * bool(
            variable.align
        )


def print_module(module):
    printer = Printer()
    lines = list(map(printer.variable, module.variables.values()))
    for alias in module.aliases.values():
        lines.append(f"{printer.value(alias)} = alias {alias.value_type}, {printer.typed(alias.aliasee)}")
    for function in module.functions.values():
        lines += printer.function(function)
    types = [
        f"{name} = type {'opaque' if type.opaque else ir.struct_type(type.fields, type.packed)}"
        for name, type in printer.structs.items()
    ]
    return "\n".join([f"target triple = {quote(module.triple)}"] * bool(module.triple) + types + lines) + "\n"
