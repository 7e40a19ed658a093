"""A machine function with debug locations in; its `.loc` directives and scope labels out, as DwarfDebug's.

Only the line table is printed. llc's DWARF sections, and its comments on variables, are not.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from nvisel import ir
from nvisel.context import Context, ModuleContext
from nvisel.machinecode import MachineBlock, MachineInstruction
from nvisel.nvptx.printing.comments import commented

_Scope = tuple[ir.MetadataNode, ir.MetadataNode | None]
"""A function or a block of the source, and the call at which it was inlined."""


class _Place(NamedTuple):
    line: int
    column: int
    scope: ir.MetadataNode
    inlined_at: ir.MetadataNode | None = None


def _node(node: ir.MetadataNode, field: str) -> ir.MetadataNode | None:
    found = node.fields.get(field)
    return found if isinstance(found, ir.MetadataNode) else None


def _number(node: ir.MetadataNode, field: str) -> int:
    found = node.fields.get(field)
    return found if isinstance(found, int) else 0


def _place(location: ir.MetadataNode | None) -> _Place | None:
    if not location or not (scope := _node(location, "scope")):
        return None
    return _Place(_number(location, "line"), _number(location, "column"), scope, _node(location, "inlinedAt"))


def _file(scope: ir.MetadataNode, field: str) -> str:
    return str((_node(scope, "file") or scope).fields.get(field, ""))


def _callers(place: _Place | None) -> Iterator[_Place]:
    """A place, and then each call that it was inlined at."""
    seen = set()
    while place and place not in seen:
        seen.add(place)
        yield place
        place = _place(place.inlined_at)


def _scopes(innermost: _Place) -> set[_Scope]:
    found: set[_Scope] = set()
    for place in _callers(innermost):
        scope: ir.MetadataNode | None = place.scope
        while scope and (scope, place.inlined_at) not in found:
            found.add((scope, place.inlined_at))
            scope = _node(scope, "scope") if scope.kind != "DISubprogram" else None
    return {each for each in found if each[0].kind != "DILexicalBlockFile"}


def has_line_table(function: ir.Function, module: ir.Module) -> bool:
    """LLVM drops the debug information of a module that does not state its version."""
    unit = _node(function.metadata["dbg"], "unit")
    flags = module.metadata.get("llvm.module.flags", ())
    is_versioned = any(flag.operands[1:2] == ["Debug Info Version"] for flag in flags)
    return is_versioned and unit is not None and unit.fields.get("emissionKind", "NoDebug") != "NoDebug"


def file_directives(context: ModuleContext) -> list[str]:
    def quoted(path: str) -> str:
        data = path.encode(errors="surrogateescape").replace(b"\\", b"\\\\").replace(b'"', b'\\"')
        return "".join(chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}" for byte in data)

    return [f'\t.file\t{number} "{quoted(path)}"' for path, number in context.source_files.items()]


class LineTable:
    """Ask for `opening`, then for what goes `around` each instruction in turn, and last for `closing`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._program = context.function.metadata["dbg"]
        self._places = {
            each: self._place_of(each, block)
            for block in context.machine.blocks
            for each in block.instructions
            if each.opcode != "IMPLICIT_DEF"
        }
        self._opens, self._closes = self._scope_bounds()
        self._statements = self._block_statements()
        self._previous: _Place | None = None
        self._previous_block: MachineBlock | None = None
        self._line = 0
        self._is_at_label = True

    def _place_of(self, instruction: MachineInstruction, block: MachineBlock) -> _Place | None:
        """Constants, copies, what has moved, and jumps that only the layout needs have none."""
        is_plain = not any(isinstance(each, ir.GlobalValue) for each in instruction.inputs)
        is_jump = instruction.node_id < 0 and len(block.successors) == 1
        if instruction.is_moved or is_jump or ("MOV" in instruction.opcode and is_plain):
            return None
        return _place(self._context.function.locations.get(instruction.span))

    def _scope_bounds(self) -> tuple[set[MachineInstruction], set[MachineInstruction]]:
        """The first and the last instruction of each stretch that some scope covers."""
        opens, closes, inside = set[MachineInstruction](), set[MachineInstruction](), set[_Scope]()
        last: MachineInstruction | None = None
        for block in self._context.machine.blocks:
            has_begun = False
            for each in filter(self._places.__contains__, block.instructions):
                if place := self._places[each]:
                    scopes, has_begun = _scopes(place), True
                    opens.update([each] if scopes - inside else ())
                    closes.update([last] if last and inside - scopes else ())
                    inside = scopes
                last = each if has_begun else last
        return opens, closes | {last} if last else closes

    def _block_statements(self) -> set[MachineInstruction]:
        """Each block's first placed instruction, if control may come to it from another line."""
        placed = {
            block: [
                (each, place.line)
                for each in block.instructions
                if (place := self._places.get(each)) and place.line
            ]
            for block in self._context.machine.blocks
        }
        return {
            placed[target][0][0]
            for block, found in placed.items()
            for target in block.successors
            if placed[target] and placed[target][0][1] != (found[-1][1] if found else 0)
        }

    def _directive(self, place: _Place, is_commented: bool = False) -> str:
        files, name = self._context.source_files, _file(place.scope, "filename")
        number = files.setdefault(posixpath.join(_file(place.scope, "directory"), name), len(files) + 1)
        self._line, text = place.line, f"\t.loc\t{number} {place.line} {place.column}"
        if not self._context.options.asm_verbose:
            return text
        calls = [
            f"{_file(each.scope, 'filename')}:{each.line}" + (f":{each.column}" if each.column else "")
            for each in _callers(place)
        ]
        comment = (
            " @[ ".join(calls) + " ]" * (len(calls) - 1)
            if is_commented
            else f"{name}:{place.line}:{place.column}"
        )
        return commented(text, [" ".join(comment.splitlines())])

    def opening(self) -> str:
        """It follows the declarations."""
        first = next(iter(self._places.values()), None)
        start = (
            []
            if first and first.line
            else [self._directive(_Place(_number(self._program, "scopeLine"), 0, self._program))]
        )
        unit = _node(self._program, "unit")
        is_repeated = unit and unit.fields["emissionKind"] != "DebugDirectivesOnly"
        return "\n".join(
            [*(start if is_repeated else ()), f"$L__func_begin{self._context.function_number}:", *start]
        )

    def closing(self) -> str:
        return f"$L__func_end{self._context.function_number}:"

    def _label(self) -> list[str]:
        was_there, self._is_at_label = self._is_at_label, True
        return [] if was_there else [f"$L__tmp{next(self._context.label_numbers)}:"]

    def _before(self, instruction: MachineInstruction, block: MachineBlock) -> list[str]:
        lines = self._label() if instruction in self._opens else []
        place, previous = self._places[instruction], self._previous
        if place and place == previous and instruction not in self._statements:
            return [*lines, self._directive(place, True)] if not self._line else lines
        if place and (place.line or self._line):
            self._previous = place if place.line else previous
            return [*lines, self._directive(place, True)]
        # What has no place takes line 0 where it would otherwise seem to belong to another block.
        is_entered = self._is_at_label or self._previous_block not in (None, block)
        if not place and self._line and is_entered and (previous or instruction in self._statements):
            lines.append(self._directive((previous or _Place(0, 0, self._program))._replace(line=0)))
        return lines

    def around(self, text: str, instruction: MachineInstruction, block: MachineBlock) -> list[str]:
        """An instruction's text among its directives and labels."""
        lines = [*self._before(instruction, block), text]
        self._is_at_label, self._previous_block = False, block
        return lines + self._label() if instruction in self._closes else lines
