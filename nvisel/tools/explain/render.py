"""An `Explanation` in, rich renderables out: a card for a node in full, and a table row for one in brief.

Everything from the input is wrapped in `Text`, so none of it is ever read as markup.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from nvisel.diagnostics import Span, listed, printable, short_place
from nvisel.select.why.wording import predicate_text, trail_notes
from nvisel.tools.explain.grid import Grid, stacked
from nvisel.tools.explain.model import Candidate, Decision, Emitted, Explanation, FunctionTrace, Step
from nvisel.tools.terminal import Screen, plain

_BRIEF_CANDIDATES = 8
_ALL_AS_CARDS = 6
"""With more nodes than this, a screenful has cards only for the telling ones."""
_CANDIDATE_HEADERS = ("", "in priority order", "complexity", "place", "why not")
_MARKS = {"chosen": ("chosen", "bold green"), "rejected": ("no", "red"), "outranked": ("fits", "yellow")}


def _one_line(text: str, style: str = "") -> Text:
    line = plain(text, style)
    line.no_wrap, line.overflow = True, "ellipsis"
    return line


def why_later(candidate: Candidate, winner: Candidate | None) -> str:
    if winner is None:
        return "it fits"
    ours, theirs = candidate.pattern, winner.pattern
    if ours.complexity != theirs.complexity:
        return f"its complexity, {ours.complexity}, is lower"
    if ours.rank[:-1] != theirs.rank[:-1]:
        return "it is as complex, but its result costs more"
    return "it is as complex and as cheap, but comes later"


def _verdict(candidate: Candidate, winner: Candidate | None, verbose: bool) -> str:
    """In brief, a loser shows only the check at which the matcher stops."""
    pattern = candidate.pattern
    if candidate.outcome == "chosen":
        return "" if verbose else f"complexity {pattern.complexity}, {short_place(pattern.span)}"
    if candidate.outcome == "outranked":
        return why_later(candidate, winner)
    return "; ".join(candidate.reasons if verbose else candidate.reasons[:1])


def _candidates(decision: Decision, verbose: bool) -> Iterator[Text | Grid]:
    shown, winner = decision.candidates, decision.winner
    if not verbose and len(shown) > _BRIEF_CANDIDATES:
        nearest = decision.nearest_first()[: _BRIEF_CANDIDATES - 3]
        shown = [each for each in shown if any(each is near for near in nearest)]
    rows = []
    if verbose:
        *labels, why = [Text(each, "dim") for each in _CANDIDATE_HEADERS]
        rows.append((labels, why))
    for candidate in shown:
        pattern, label = candidate.pattern, plain(candidate.label, "bold" if candidate is winner else "")
        labels = [Text(*_MARKS[candidate.outcome]), label]
        if verbose:
            labels += [Text(f"{pattern.complexity:>10}"), plain(short_place(pattern.span), "dim")]
        rows.append((labels, plain(_verdict(candidate, winner, verbose))))
    yield Grid(rows)
    if hidden := len(decision.candidates) - len(shown):
        yield Text(f"and {hidden} that are further from fitting", "dim")


def _slots(emitted: Emitted, verbose: bool) -> Text:
    parts = []
    for slot in emitted.slots:
        if slot.is_modifier and not (verbose and slot.text):
            continue
        carried = f" ({slot.value})" if slot.value not in ("", slot.text) and not slot.is_modifier else ""
        parts.append((f"${slot.name}", f" = {slot.text}{carried}"))
    text = Text()
    for name, rest in dict.fromkeys(parts):
        text.append(", " if text else "").append(printable(name), "cyan").append(printable(rest))
    return text


def _step_text(step: Step) -> Text:
    return Text.assemble(plain(step.rule, "bold"), plain(f": {step.detail}" if step.detail else ""))


def _rows(decision: Decision, is_finished: bool, verbose: bool) -> Iterator[tuple[str, Text | Grid]]:
    winner = decision.winner
    if verbose or "." not in decision.root:
        yield "node", plain(decision.node)
    if decision.flags:
        yield "flags", plain(", ".join(f"{name} = {value}" for name, value in decision.flags.items()))
    if decision.action_span:
        kept = "" if decision.action == "Legal" else ", and lowering left it as it was"
        yield "legality", plain(f"{decision.action}, by {short_place(decision.action_span)}{kept}")
    if decision.candidates:
        yield "patterns", stacked(list(_candidates(decision, verbose)))
    if winner and verbose:
        pattern = winner.pattern
        yield "source", plain(pattern.source_text)
        yield "result", plain(pattern.result_text)
        if pattern.requires:
            yield "requires", plain(listed(map(predicate_text, pattern.requires)))
        places = [f"{short_place(each.span)}: {each.message}" for each in trail_notes(pattern)]
        yield "defined", stacked([plain(each) for each in (str(pattern.span), *places)])
    if decision.stand_in:
        opcodes = " + ".join(each.opcode for each in decision.emitted) or "no instruction"
        yield (
            "stand-in",
            Text.assemble(plain(opcodes, "bold"), plain(f", as LLVM's C++ does in {decision.stand_in}")),
        )
    if decision.has_failed:
        yield "result", Text("nothing selects it", "bold red")
    for emitted in decision.emitted if is_finished else ():
        if emitted.ptx is None:
            yield "ptx", plain(f"none: a later pass removed or replaced {emitted.opcode}", "dim")
            continue
        yield "ptx", stacked([plain(line, "green") for line in emitted.ptx.splitlines()])
        if slots := _slots(emitted, verbose):
            yield "slots", slots
    if decision.dropped:
        yield "dropped", plain(listed(decision.dropped))


def _heading(span: Span | None, verbose: bool) -> Text:
    source = span.line_text.strip() if span else "(from no single instruction)"
    heading = Text.assemble(
        plain(f"{short_place(span)}  " if span else "", "bold blue"), plain(source, "bold")
    )
    heading.no_wrap, heading.overflow = not verbose, "fold" if verbose else "ellipsis"
    return heading


def _card(steps: Sequence[Step], rows: Sequence[tuple[str, Text | Grid]]) -> Grid:
    labelled = [*[(step.kind, _step_text(step)) for step in steps], *rows]
    return Grid([([Text(f"{label:8}", "dim")], content) for label, content in labelled], indent=2)


def _cards(trace: FunctionTrace, decisions: Sequence[Decision], verbose: bool) -> Iterator[RenderableType]:
    """Each IR line once, with its steps and then its nodes. In full, also the lines with only steps."""
    lines: dict[Span | None, tuple[list[Step], list[Decision]]] = {}
    for decision in decisions:
        lines.setdefault(decision.span, ([], []))[1].append(decision)
    for step in trace.steps:
        if verbose or step.span in lines:
            lines.setdefault(step.span, ([], []))[0].append(step)
    for span in sorted(lines, key=lambda each: each.start if each else -1):
        steps, nodes = lines[span]
        yield from (Text(), _heading(span, verbose))
        cards = [list(_rows(decision, trace.is_finished, verbose)) for decision in nodes]
        for index, rows in enumerate(cards or [[]]):
            yield Group(Text(), _card((), rows)) if index else _card(steps, rows)


def _brief_rows(
    trace: FunctionTrace, decisions: Sequence[Decision], carded: set[Span | None]
) -> list[Step | Decision]:
    """The rows of the short table. IR passes appear only if no node does."""
    steps = [step for step in trace.steps if step.kind != "pass" or not trace.decisions]
    rows: list[Step | Decision] = [*[step for step in steps if step.span not in carded], *decisions]
    return sorted(rows, key=lambda row: row.span.start if row.span else -1)


def _cells(row: Step | Decision, is_finished: bool) -> list[str]:
    line = str(row.span.line) if row.span else "-"
    if isinstance(row, Step):
        return [line, row.kind, row.rule, "", row.detail]
    chooser = short_place(row.winner.pattern.span) if row.winner else row.stand_in and f"C++ {row.stand_in}"
    removed = "(removed or replaced later)" if is_finished else ""
    ptx = [removed if each.ptx is None else each.ptx.replace("\n", " ") for each in row.emitted]
    opcodes = " + ".join(each.opcode for each in row.emitted) or "-"
    return [line, row.root.removeprefix("llvm.").removeprefix("nvvm."), opcodes, chooser, " ".join(ptx)]


def _brief_table(rows: list[list[str]], width: int) -> Table:
    headers = ["line", "node", "opcode", "chosen by", "ptx"]
    longest = [max(map(len, column)) for column in zip(headers, *rows, strict=True)]
    widths = map(min, longest, (8, width // 5, width // 4, width // 5))
    columns = [*[Column(width=each, no_wrap=True) for each in widths], Column(ratio=1, no_wrap=True)]
    table = Table.grid(*columns, padding=(0, 2), expand=True)
    table.add_row(*headers, style="dim")
    for row in rows:
        table.add_row(*map(_one_line, row, ("blue", "", "bold", "dim", "green")))
    return table


def _title(trace: FunctionTrace, target: str) -> Text:
    return Text.assemble(
        plain(f"@{trace.name}", "bold magenta"), plain(f" for {target}" if target else "", "dim")
    )


def everything(explanation: Explanation) -> Iterator[RenderableType]:
    for index, trace in enumerate(explanation.functions):
        if index:
            yield Text()
        yield _title(trace, explanation.target)
        yield from _cards(trace, trace.decisions, verbose=True)


def interest(decision: Decision) -> tuple[bool, bool, bool, bool, int]:
    """A key that ranks nodes: failures, intrinsics with flags, other intrinsics, contested nodes."""
    contested = sum(each.outcome == "outranked" for each in decision.candidates)
    is_intrinsic = "." in decision.root and ".sreg." not in decision.root
    is_flagged = bool(decision.flags) and len(decision.candidates) != 1
    is_access = decision.root.removeprefix("NVPTXISD::").lower().startswith(("load", "store"))
    is_telling = bool(decision.winner and decision.span) and not is_access  # Most accesses pass parameters.
    return decision.has_failed, is_flagged, is_intrinsic, is_telling, contested


def _height(screen: Screen, parts: Iterable[RenderableType]) -> int:
    return len(screen.console.render_lines(Group(*parts)))


def _worth_cards(explanation: Explanation, screen: Screen) -> set[int]:
    """The ids of the decisions to show as cards: the most interesting, while they leave room for rows."""
    everyone = [(trace, decision) for trace in explanation.functions for decision in trace.decisions]
    ranked = sorted(everyone, key=lambda each: interest(each[1]), reverse=True)
    if len(everyone) > _ALL_AS_CARDS:
        tier = [each for each in ranked if any(interest(each[1])[:3])]
        ranked = tier or [each for each in ranked if interest(each[1])[-1]] or ranked[:1]
    carded: set[int] = set()
    room = screen.height - 2
    for trace, decision in ranked:
        room -= _height(screen, _cards(trace, [decision], verbose=False)) + 2
        if carded and room < min(len(everyone) - len(carded) - 1, screen.height // 4):
            break
        carded.add(id(decision))
    return carded


def screenful(explanation: Explanation, screen: Screen) -> Iterator[RenderableType]:
    """Cards for the most telling nodes and rows for the others, as far as the screen allows."""
    carded = _worth_cards(explanation, screen)
    cards, rows = [], []
    for trace in explanation.functions:
        own = [each for each in trace.decisions if id(each) in carded]
        others = [each for each in trace.decisions if id(each) not in carded]
        cards.append(list(_cards(trace, own, verbose=False)))
        rows.append(_brief_rows(trace, others, {each.span for each in own}))
    room, left_out = screen.height - 1 - sum(_height(screen, each) + 2 for each in cards if each), 0
    is_complete = not any(rows)
    for index in sorted(range(len(rows)), key=lambda index: not cards[index]):
        overhead = 2 if cards[index] else 4  # A table's heading, and the function's if it has none yet.
        shown = rows[index][: max(room - overhead, 0)]
        room -= len(shown) + overhead if shown else 0
        left_out += len(rows[index]) - len(shown)
        rows[index] = shown
    visible = [each for each in zip(explanation.functions, cards, rows, strict=True) if each[1] or each[2]]
    for index, (trace, own_cards, own_rows) in enumerate(visible):
        if index:
            yield Text()
        yield from [_title(trace, explanation.target), *own_cards]
        if own_rows:
            yield from (
                Text(),
                _brief_table([_cells(row, trace.is_finished) for row in own_rows], screen.console.width),
            )
    if not is_complete:
        more = f"{left_out} more rows. " if left_out else ""
        yield Text()
        yield _one_line(f"{more}Narrow with --line, --function or --intrinsic; -v shows all.", "dim")
