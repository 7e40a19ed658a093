"""Parses the blocks of a function: one small function for each form of instruction, found by its first word.

Each is called with the cursor just past that word, and gives an instruction whose types agree.
"""

from __future__ import annotations

from collections.abc import Callable

from nvisel.diagnostics import Span, not_modelled
from nvisel.ir.syntax.attributes import ATTRIBUTES
from nvisel.ir.syntax.constants import ADDRESS_FLAGS, FAST_MATH_FLAGS, WRAP_FLAGS
from nvisel.ir.syntax.locals import LocalParser
from nvisel.ir.types import I1, I32, METADATA, VOID, function_type, pointer_type, struct_type
from nvisel.ir.typing_rules import (
    CASTS,
    TypeRuleError,
    address_type,
    check_cast,
    lane_type,
    member_type,
    shuffle_mask,
)
from nvisel.ir.values import (
    NO_FLAGS,
    NOTHING,
    TERMINATORS,
    Block,
    ConstantInt,
    Function,
    InlineAsm,
    Instruction,
    MetadataValue,
    Value,
)
from nvisel.semantics.orderings import ORDERINGS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_BINARY = {
    **dict.fromkeys(("add", "sub", "mul", "shl"), ("integer", WRAP_FLAGS)),
    **dict.fromkeys(("udiv", "sdiv", "lshr", "ashr"), ("integer", _words("exact"))),
    **dict.fromkeys(("urem", "srem", "and", "xor"), ("integer", NO_FLAGS)),
    "or": ("integer", _words("disjoint")),
    **dict.fromkeys(("fadd", "fsub", "fmul", "fdiv", "frem"), ("float", FAST_MATH_FLAGS)),
}
_CAST_FLAGS = {
    "trunc": WRAP_FLAGS,
    **dict.fromkeys(("zext", "uitofp"), _words("nneg")),
    **dict.fromkeys(("fptrunc", "fpext"), FAST_MATH_FLAGS),
}
_COMPARES = {
    "icmp": (("integer", "pointer"), _words("samesign"), _words("eq ne ugt uge ult ule sgt sge slt sle")),
    "fcmp": (
        ("float",),
        FAST_MATH_FLAGS,
        _words("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"),
    ),
}
_ORDERINGS = frozenset(ORDERINGS)
_READ_ORDERINGS = _ORDERINGS - _words("release acq_rel")
_WRITE_ORDERINGS = _ORDERINGS - _words("acquire acq_rel")
_UPDATE_ORDERINGS = _ORDERINGS - _words("unordered")
_FLOAT_UPDATES = _words("fadd fsub fmax fmin fmaximum fminimum")
_UPDATES = _FLOAT_UPDATES | _words(
    "xchg add sub and nand or xor max min umax umin uinc_wrap udec_wrap usub_cond usub_sat"
)
_VOLATILE = _words("volatile")
_ASM_FLAGS = _words("sideeffect alignstack inteldialect unwind")
_NOT_MODELLED = _words(
    "invoke resume landingpad catchswitch catchret catchpad cleanupret cleanuppad callbr indirectbr"
)


def read_blocks(parser: LocalParser, function: Function) -> None:
    """Body ::= '{' Block+ '}'"""
    parser.expect("{")
    parser.result_type = function.result_type
    if parser.peek() == "}":
        raise parser.fail("a function's body needs at least one block")
    while not parser.accept("}"):
        function.blocks.append(parser.start_block())
        _read_instructions(parser, function.blocks[-1])
        while parser.accept("uselistorder"):
            parser.typed_value()
            parser.skip_use_order()


def _read_instructions(parser: LocalParser, block: Block) -> None:
    """Instruction ::= ('%'name '=')? opcode ... (',' Attachment)*"""
    tokens, ends, source, append = parser.tokens, parser.ends, parser.source, block.instructions.append
    while True:
        start = at = parser.at
        name = ""
        if tokens[at + 1] == "=" and tokens[at][:1] == "%":
            name = tokens[at]
            at += 2
        read = _READERS.get(tokens[at])
        parser.at = at + 1
        if read is None:
            _not_an_instruction(parser, block, at, name)
            continue
        try:
            instruction = read(parser, tokens[at])
        except TypeRuleError as problem:
            raise parser.fail(str(problem), at) from None
        instruction.span = tuple.__new__(
            Span, (source, ends[start] - len(tokens[start]), ends[parser.at - 1])
        )
        instruction.block = block
        append(instruction)
        while tokens[parser.at] == ",":
            parser.at += 1
            if tokens[parser.at][:1] != "!":
                raise parser.unexpected("metadata, such as '!dbg !0'")
            instruction.metadata = {**instruction.metadata, **parser.attachments()}
        if instruction.type is not VOID:
            parser.define(name, instruction, start)
        elif name:
            raise parser.fail(f"this instruction gives no value, so it cannot be named '{name}'", start)
        elif instruction.opcode in TERMINATORS:
            return


def _not_an_instruction(parser: LocalParser, block: Block, at: int, name: str) -> None:
    """Step over a debug record. Anything else is an error."""
    token = parser.tokens[at]
    if token.startswith("#dbg_") and not name:
        parser.expect("(")
        for _ in parser.items(")"):
            parser.metadata()
        return
    parser.at = at
    if token in _NOT_MODELLED:
        raise not_modelled(f"the '{token}' instruction", parser.span(at))
    if not name and (token in ("}", "define") or token[-1:] == ":"):
        raise parser.fail(f"block '%{block.name}' ends without a terminator such as 'ret' or 'br'")
    raise parser.unexpected("an instruction", _READERS)


def _then_value(parser: LocalParser) -> Value:
    parser.expect(",")
    return parser.value(parser.type())


def _continues(parser: LocalParser) -> bool:
    """Step over a comma that leads to another operand rather than to metadata."""
    if parser.tokens[parser.at] == "," and parser.tokens[parser.at + 1][:1] != "!":
        parser.at += 1
        return True
    return False


def _binary(parser: LocalParser, opcode: str) -> Instruction:
    kind, allowed = _BINARY[opcode]
    flags = parser.flags(allowed) if parser.tokens[parser.at] in allowed else NO_FLAGS
    type = parser.type()
    if type.scalar.kind != kind:
        raise TypeRuleError(f"'{opcode}' takes {kind}s, not '{type}'")
    left = parser.value(type)
    parser.expect(",")
    return Instruction(opcode, type, [left, parser.value(type)], None, flags)


def _unary(parser: LocalParser, opcode: str) -> Instruction:
    flags = parser.flags(FAST_MATH_FLAGS)
    value = parser.value(parser.value_type())
    if opcode == "fneg" and value.type.scalar.kind != "float":
        raise TypeRuleError(f"'fneg' takes floats, not '{value.type}'")
    return Instruction(opcode, value.type, [value], None, flags)


def _compare(parser: LocalParser, opcode: str) -> Instruction:
    kinds, allowed, predicates = _COMPARES[opcode]
    flags = parser.flags(allowed)
    predicate = parser.one_of(predicates, f"a predicate of '{opcode}'")
    type = parser.type()
    if type.scalar.kind not in kinds:
        raise TypeRuleError(f"'{opcode}' cannot compare '{type}'")
    left = parser.value(type)
    parser.expect(",")
    instruction = Instruction(opcode, type.with_scalar(I1), [left, parser.value(type)], None, flags)
    instruction.predicate = predicate
    return instruction


def _cast(parser: LocalParser, opcode: str) -> Instruction:
    flags = parser.flags(_CAST_FLAGS.get(opcode, NO_FLAGS))
    value = parser.value(parser.type())
    parser.expect("to")
    type = parser.type()
    check_cast(opcode, value.type, type)
    return Instruction(opcode, type, [value], None, flags)


def _select(parser: LocalParser, opcode: str) -> Instruction:
    flags = parser.flags(FAST_MATH_FLAGS)
    operands = [parser.typed_value(), _then_value(parser), _then_value(parser)]
    type = operands[1].type
    if operands[2].type is not type:
        raise TypeRuleError(f"'select' cannot choose between '{type}' and '{operands[2].type}'")
    if operands[0].type is not I1 and operands[0].type is not type.with_scalar(I1):
        raise TypeRuleError(f"the condition of 'select' must be i1, not '{operands[0].type}'")
    return Instruction(opcode, type, operands, None, flags)


def _phi(parser: LocalParser, opcode: str) -> Instruction:
    flags = parser.flags(FAST_MATH_FLAGS)
    phi = Instruction(opcode, parser.value_type(), [], None, flags)
    phi.blocks = blocks = list[Block]()
    while _continues(parser) if blocks else parser.peek() == "[":
        parser.expect("[")
        phi.operands.append(parser.value(phi.type))
        parser.expect(",")
        blocks.append(parser.block_name())
        parser.expect("]")
    return phi


def _address(parser: LocalParser, opcode: str) -> Instruction:
    flags = parser.flags(ADDRESS_FLAGS)
    element = parser.sized_type()
    operands = [_then_value(parser)]
    while _continues(parser):
        operands.append(parser.value(parser.type()))
    instruction = Instruction(opcode, address_type(element, operands), operands, None, flags)
    instruction.element_type = element
    return instruction


def _alloca(parser: LocalParser, opcode: str) -> Instruction:
    instruction = Instruction(opcode, pointer_type(), [ConstantInt(I32, 1)])
    instruction.flags = parser.flags(_words("inalloca swifterror"))
    instruction.element_type = parser.sized_type()
    while _continues(parser):
        if parser.accept("align"):
            instruction.align = parser.alignment()
        elif parser.peek() == "addrspace":
            instruction.type = pointer_type(parser.address_space())
        else:
            instruction.operands[0] = parser.typed_value()
    if instruction.operands[0].type.kind != "integer":
        raise TypeRuleError("the count of an 'alloca' must be an integer")
    return instruction


def _access(
    parser: LocalParser, access: Instruction, pointer: Value, orderings: frozenset[str]
) -> Instruction:
    """Access ::= (Scope? Ordering Ordering?)? (',' 'align' N)?"""
    if pointer.type.kind != "pointer":
        raise TypeRuleError(f"the address of '{access.opcode}' must be a pointer, not '{pointer.type}'")
    if orderings:
        _ordering(parser, access, orderings)
        type = access.operands[access.opcode != "store"].type if len(access.operands) > 1 else access.type
        bits = (type.scalar.bits or 64) * (type.count or 1)
        if type.is_aggregate or bits < 8 or bits.bit_count() != 1:
            raise TypeRuleError(f"an atomic access must be of a power of two bytes, not of '{type}'")
    if _continues(parser):
        parser.expect("align")
        access.align = parser.alignment()
    elif orderings and access.opcode in ("load", "store"):
        raise TypeRuleError(f"an atomic '{access.opcode}' must state its alignment")
    return access


def _ordering(parser: LocalParser, access: Instruction, orderings: frozenset[str]) -> None:
    if parser.accept("syncscope"):
        parser.expect("(")
        access.scope = parser.string()
        parser.expect(")")
    access.ordering = parser.one_of(orderings, f"an ordering that '{access.opcode}' allows")
    if access.opcode == "cmpxchg":
        access.failure_ordering = parser.one_of(orderings & _READ_ORDERINGS, "an ordering for failure")


def _load(parser: LocalParser, opcode: str) -> Instruction:
    orderings = _READ_ORDERINGS if parser.accept("atomic") else NO_FLAGS
    flags = _VOLATILE if parser.accept("volatile") else NO_FLAGS
    type = parser.sized_type()
    pointer = _then_value(parser)
    return _access(parser, Instruction(opcode, type, [pointer], None, flags), pointer, orderings)


def _store(parser: LocalParser, opcode: str) -> Instruction:
    orderings = _WRITE_ORDERINGS if parser.accept("atomic") else NO_FLAGS
    flags = _VOLATILE if parser.accept("volatile") else NO_FLAGS
    value = parser.value(parser.sized_type())
    pointer = _then_value(parser)
    return _access(parser, Instruction(opcode, VOID, [value, pointer], None, flags), pointer, orderings)


def _fence(parser: LocalParser, opcode: str) -> Instruction:
    fence = Instruction(opcode, VOID, [])
    _ordering(parser, fence, _UPDATE_ORDERINGS - {"monotonic"})
    return fence


def _compare_exchange(parser: LocalParser, opcode: str) -> Instruction:
    flags = parser.flags(_words("weak volatile"))
    operands = [parser.typed_value(), _then_value(parser), _then_value(parser)]
    type = operands[1].type
    if type is not operands[2].type or type.kind not in ("integer", "pointer"):
        raise TypeRuleError("'cmpxchg' takes two integers or two pointers of one type")
    instruction = Instruction(opcode, struct_type((type, I1)), operands, None, flags)
    return _access(parser, instruction, operands[0], _UPDATE_ORDERINGS)


def _atomic_update(parser: LocalParser, opcode: str) -> Instruction:
    flags = parser.flags(_VOLATILE)
    operation = parser.one_of(_UPDATES, "an operation of 'atomicrmw'")
    operands = [parser.typed_value(), _then_value(parser)]
    type = operands[1].type
    kinds = ("integer", "float", "pointer") if operation == "xchg" else ("integer",)
    if not (type.scalar.kind == "float" if operation in _FLOAT_UPDATES else type.kind in kinds):
        raise TypeRuleError(f"'atomicrmw {operation}' does not take '{type}'")
    instruction = Instruction(opcode, type, operands, None, flags)
    instruction.operation = operation
    return _access(parser, instruction, operands[0], _UPDATE_ORDERINGS)


def _member(parser: LocalParser, opcode: str) -> Instruction:
    operands = [parser.typed_value()]
    if opcode == "insertvalue":
        operands.append(_then_value(parser))
    parser.expect(",")
    indices = [parser.number(32)]
    while _continues(parser):
        indices.append(parser.number(32))
    type = member_type(operands[0].type, indices)
    if opcode == "insertvalue" and operands[1].type is not type:
        raise TypeRuleError(f"this member has type '{type}', and cannot hold '{operands[1].type}'")
    instruction = Instruction(opcode, operands[0].type if opcode == "insertvalue" else type, operands)
    instruction.indices = tuple(indices)
    return instruction


def _extract_element(parser: LocalParser, opcode: str) -> Instruction:
    operands = [parser.typed_value(), _then_value(parser)]
    return Instruction(opcode, lane_type(*operands), operands)


def _insert_element(parser: LocalParser, opcode: str) -> Instruction:
    vector, element, index = parser.typed_value(), _then_value(parser), _then_value(parser)
    if lane_type(vector, index) is not element.type:
        raise TypeRuleError(f"'{vector.type}' cannot hold '{element.type}'")
    return Instruction(opcode, vector.type, [vector, element, index])


def _shuffle(parser: LocalParser, opcode: str) -> Instruction:
    left, right = parser.typed_value(), _then_value(parser)
    type, mask = shuffle_mask(left, right, _then_value(parser))
    instruction = Instruction(opcode, type, [left, right])
    instruction.indices = mask
    return instruction


def _variadic_argument(parser: LocalParser, opcode: str) -> Instruction:
    cursor = parser.typed_value()
    if cursor.type.kind != "pointer":
        raise TypeRuleError(f"'va_arg' takes a pointer, not '{cursor.type}'")
    parser.expect(",")
    return Instruction(opcode, parser.sized_type(), [cursor])


def _call(parser: LocalParser, word: str) -> Instruction:
    """Call ::= Tail? 'call' Flags Convention Attributes Type Callee '(' Argument,* ')' Attributes Bundles?"""
    if word == "musttail":
        raise TypeRuleError("PTX has no tail calls, so llc fails on 'musttail'")
    if word != "call":  # The other markers are only hints.
        parser.expect("call")
    call = Instruction("call", VOID, [], None, parser.flags(FAST_MATH_FLAGS))
    call.convention = parser.convention()
    call.result_attributes = parser.attributes()
    space = parser.address_space()
    written = parser.type()
    call.callee = callee = _callee(parser, space)
    parser.expect("(")
    tokens, arguments, attributes = parser.tokens, call.operands, []
    for _ in parser.items(")"):
        type = parser.type()
        token = tokens[parser.at]
        attributes.append(parser.attributes() if token in ATTRIBUTES or token[:1] == '"' else NOTHING)
        if type is METADATA:
            parser.metadata_values.append(MetadataValue(parser.metadata()))
        arguments.append(parser.metadata_values[-1] if type is METADATA else parser.value(type))
    call.argument_attributes = attributes
    call.attributes = parser.attributes()
    given = tuple([argument.type for argument in arguments])
    call.signature = signature = written if written.kind == "function" else function_type(written, given)
    if signature.fields != (given[: len(signature.fields)] if signature.variadic else given):
        raise TypeRuleError(f"the arguments ({', '.join(map(str, given))}) do not fit '{signature}'")
    call.type = signature.element
    if call.type.kind in ("label", "metadata"):
        raise TypeRuleError(f"a function cannot return '{call.type}'")
    if parser.accept("["):
        _skip_bundles(parser, call)
    if isinstance(callee, Function) and callee.is_intrinsic:
        parser.intrinsic_calls.append(call)
    return call


def _callee(parser: LocalParser, space: int) -> Value:
    if parser.peek()[:1] == "@":
        return parser.global_value(pointer_type(space) if space else None)
    if not parser.accept("asm"):
        return parser.value(pointer_type(space))
    flags = parser.flags(_ASM_FLAGS)
    text = parser.string()
    parser.expect(",")
    return InlineAsm(text, parser.string(), flags)


def _skip_bundles(parser: LocalParser, call: Instruction) -> None:
    """Bundles ::= '[' (string '(' Value,* ')'),* ']'. Only those that leave no trace in PTX are taken."""
    for _ in parser.items("]"):
        at, tag = parser.at, parser.string()
        if tag != "convergencectrl" and call.callee_name != "llvm.assume":
            raise not_modelled(f"the operand bundle '{tag}'", parser.span(at))
        parser.expect("(")
        for _ in parser.items(")"):
            parser.typed_value()


def _return(parser: LocalParser, opcode: str) -> Instruction:
    type = parser.type()
    if type is not parser.result_type:
        raise TypeRuleError(f"this returns '{type}' from a function whose result is '{parser.result_type}'")
    return Instruction(opcode, VOID, [] if type is VOID else [parser.value(type)])


def _branch(parser: LocalParser, opcode: str) -> Instruction:
    branch = Instruction(opcode, VOID, [])
    if parser.peek() == "label":
        branch.blocks = [parser.label()]
        return branch
    branch.operands.append(parser.typed_value())
    if branch.operands[0].type is not I1:
        raise TypeRuleError(f"the condition of 'br' must be i1, not '{branch.operands[0].type}'")
    branch.blocks = [_then_label(parser), _then_label(parser)]
    return branch


def _then_label(parser: LocalParser) -> Block:
    parser.expect(",")
    return parser.label()


def _switch(parser: LocalParser, opcode: str) -> Instruction:
    condition = parser.typed_value()
    if condition.type.kind != "integer":
        raise TypeRuleError(f"'switch' takes an integer, not '{condition.type}'")
    switch = Instruction(opcode, VOID, [condition])
    switch.blocks = blocks = [_then_label(parser)]
    parser.expect("[")
    seen = set()
    while not parser.accept("]"):
        at, case = parser.at, parser.typed_value()
        if not isinstance(case, ConstantInt) or case.type is not condition.type:
            raise parser.fail(f"a case must be a constant '{condition.type}'", at)
        if case.value in seen:
            raise parser.fail(f"case {case.signed} is given twice", at)
        seen.add(case.value)
        switch.operands.append(case)
        blocks.append(_then_label(parser))
    return switch


_READERS: dict[str, Callable[[LocalParser, str], Instruction]] = {
    **dict.fromkeys(_BINARY, _binary),
    **dict.fromkeys(_COMPARES, _compare),
    **dict.fromkeys(CASTS, _cast),
    **dict.fromkeys(("call", "tail", "musttail", "notail"), _call),
    **dict.fromkeys(("fneg", "freeze"), _unary),
    **dict.fromkeys(("extractvalue", "insertvalue"), _member),
    # A pointer is nothing but its address on this target.
    "ptrtoaddr": lambda parser, _: _cast(parser, "ptrtoint"),
    "select": _select,
    "phi": _phi,
    "getelementptr": _address,
    "alloca": _alloca,
    "load": _load,
    "store": _store,
    "fence": _fence,
    "cmpxchg": _compare_exchange,
    "atomicrmw": _atomic_update,
    "extractelement": _extract_element,
    "insertelement": _insert_element,
    "shufflevector": _shuffle,
    "va_arg": _variadic_argument,
    "ret": _return,
    "br": _branch,
    "switch": _switch,
    "unreachable": lambda _, opcode: Instruction(opcode, VOID, []),
}
