"""An error at which llc stops too in; what llc prints there out, read from the checkout's C++.

A message is the text of one reporting call. Its strings are the checkout's, so an edit of them shows at once.
Each other piece is a value that the error supplies, or else stays as `{its C++}`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from nvisel.cpp.lexer import CppError, Lexer
from nvisel.diagnostics import NviselError, Source, Span
from nvisel.target.code.files import TargetCode, outline_of

REPORTERS = {
    "report_fatal_error": "LLVM ERROR: ",
    "reportFatalUsageError": "LLVM ERROR: ",
    "DiagnosticInfoUnsupported": "error: {place}: in function {Fn}: ",
    "DiagnosticInfoLegalizationFailure": "error: {place}: ",
}
"""What is printed ahead of each one's text. Only the first aborts."""

_PRINTER, _SELECTOR, _LOWERING, _SUBTARGET = (
    f"lib/Target/NVPTX/NVPTX{name}.cpp"
    for name in ("AsmPrinter", "ISelDAGToDAG", "ISelLowering", "Subtarget")
)
_DAG = "lib/CodeGen/SelectionDAG/"
_STOPS = {
    "circular": (_PRINTER, "VisitGlobalVariableForEmission", ""),
    "alias target": (_PRINTER, "doInitialization", "alias_size"),
    "aliasee": (_PRINTER, "emitAliasDeclaration", ""),
    "weak alias": (_PRINTER, "emitAliasDeclaration", "hasWeakLinkage"),
    "managed": (_PRINTER, "printModuleLevelGV", "isManaged"),
    "initial value": (_PRINTER, "printModuleLevelGV", "isManaged report_fatal_error"),
    "packed pointers": (_PRINTER, "printModuleLevelGV", "hasMaskOperator"),
    "variable space": (_PRINTER, "emitPTXAddressSpace", ""),
    "ordering": (_SELECTOR, "getOperationOrderings", ""),
    "scope": (_SELECTOR, "operator[]", ""),
    "cast": (_SELECTOR, "SelectAddrSpaceCast", ""),
    "cluster cast": (_SELECTOR, "SelectAddrSpaceCast", "ADDRESS_SPACE_SHARED_CLUSTER"),
    "constant store": (_SELECTOR, "tryStoreVector", ""),
    "cta group": (_SELECTOR, "SelectCpAsyncBulkTensorG2SCommon", ""),
    "dynamic_stackalloc": (_LOWERING, "LowerDYNAMIC_STACKALLOC", ""),
    "stackrestore": (_LOWERING, "LowerSTACKRESTORE", ""),
    "stacksave": (_LOWERING, "LowerSTACKSAVE", ""),
    "variadic call": (_LOWERING, "LowerCall", ""),
    "empty parameter": (_LOWERING, "LowerFormalArguments", ""),
    "wide asm operand": (_LOWERING, "getRegForInlineAsmConstraint", ""),
    "clusters": (_SUBTARGET, "failIfClustersUnsupported", ""),
    "old ptx": (_SUBTARGET, "initializeSubtargetDependencies", ""),
    "stackaddress": (_DAG + "LegalizeDAG.cpp", "ExpandNode", "ISD::STACKADDRESS"),
    "selection": (_DAG + "SelectionDAGISel.cpp", "CannotYetSelect", ""),
}
"""The file, the function, and the words after which its reporting call is the first."""


class Message(NamedTuple):
    text: str
    span: Span
    aborts: bool


def llc_message(problem: NviselError, code: TargetCode) -> Message | None:
    """None if llc is not known to stop there, or the checkout lacks the call."""
    if not problem.llc_stop:
        return None
    file, function, after = _STOPS[problem.llc_stop]
    if not (path := code.path_of(file)):
        return None
    source = Source.read(path)
    with suppress(CppError, NviselError):  # Half-written C++ must not hide the error that is being reported.
        for name, declared in outline_of(source)[0].items():
            kind, start, _, end = declared[-1]
            if name.rpartition("::")[2] == function and kind == "function":
                return _Reader(Span(source, start, end), problem.llc_values).message(after.split())
    return None


class _Reader:
    def __init__(self, function: Span, values: Mapping[str, object]) -> None:
        self.source = function.source
        self.values = values
        """Each stands for any piece of a message that has its name in it."""
        self.tokens: list[str] = []
        self.offsets: list[int] = []
        lexer = Lexer(self.source.text, function.start)
        while lexer.start < function.end:
            self.offsets.append(lexer.start)
            self.tokens.append(f'"{lexer.quoted()}' if lexer.token[0] == '"' else lexer.advance())

    def message(self, after: list[str]) -> Message | None:
        for at, token in enumerate(self.tokens):
            if after:
                after = after[token == after[0] :]
            elif token in REPORTERS:
                arguments = _split(self.tokens[at + 2 :], ",")
                text = self._text(arguments[token == "DiagnosticInfoUnsupported"])
                start = REPORTERS[token].format(place="<unknown>:0:0", Fn=self.values.get("Fn"))
                span = Span(self.source, self.offsets[at], self.offsets[at] + len(token))
                return Message(start + text, span, token == "report_fatal_error")
        return None

    def _text(self, expression: list[str]) -> str:
        return "".join(map(self._piece, _split(expression, "+")))

    def _piece(self, tokens: list[str]) -> str:
        if all(each[0] == '"' for each in tokens):
            return "".join(each[1:] for each in tokens)
        if tokens[:2] == ["Twine", "("]:
            return self._text(tokens[2:])
        if tokens[:2] == ["formatv", "("]:
            form, *given = map(self._text, _split(tokens[2:], ","))
            turn = count()
            return re.sub(r"\{(\d*)\}", lambda found: "".join(given[int(found[1] or next(turn)) :][:1]), form)
        if (value := self._value(tokens)) is not None:
            return value
        return "".join(self._streamed(tokens[0])) or f"{{{''.join(tokens)}}}"

    def _value(self, tokens: list[str]) -> str | None:
        match tokens:
            case [name, "/" | "%" as sign, by] if isinstance(number := self.values.get(name), int):
                return str(divmod(number, int(by))[sign == "%"]) if by.isdecimal() and int(by) else None
        return next((str(self.values[each]) for each in tokens if each in self.values), None)

    def _streamed(self, string: str) -> Iterator[str]:
        """What is written to the stream of a string, by those statements for which there are values."""
        tokens = self.tokens
        streams = [tokens[at - 2] for at in range(3, len(tokens)) if tokens[at] == string]
        for at, token in enumerate(tokens):
            if token not in streams or not token.isidentifier():
                continue
            if tokens[at + 1] == "<<":
                pieces = _split(tokens[at + 2 :], "<<")
                if all(each[0][0] == '"' or self._value(each) is not None for each in pieces):
                    yield from map(self._piece, pieces)
            elif tokens[at - 1] == "(":
                yield self._value([tokens[at - 2]]) or ""


def _split(tokens: list[str], separator: str) -> list[list[str]]:
    """The items of a list that ends with its statement, or at a bracket that it did not open."""
    items: list[list[str]] = [[]]
    depth = 0
    for token in tokens:
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if depth < 0 or token == ";":
            break
        if token == separator and not depth:
            items.append([])
        else:
            items[-1].append(token)
    return items
