"""A strict load in, all its records out, as llvm-tblgen's text or JSON."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from typing import Any

from nvisel.tablegen import limits
from nvisel.tablegen.faults import Fault
from nvisel.tablegen.printer import show, show_record
from nvisel.tablegen.records import Def, Keeper
from nvisel.tablegen.values import Bits, Dag, Record, Symbol


def _each_record(keeper: Keeper, render: Callable[[Def], str]) -> Iterator[tuple[Def, str]]:
    """Every record by name, with its text."""
    length = 0
    for _, record in sorted((keeper.instances | keeper.records).items()):
        try:
            text = render(record)
            length += len(text)
            if length > limits.OUTPUT_LENGTH:
                raise Fault(f"the output is over the limit of {limits.OUTPUT_LENGTH:,} characters")
        except Fault as fault:
            fault.locate(record.place)
            raise keeper.diagnose(fault) from None
        except RecursionError:
            raise keeper.diagnose(Fault(limits.TOO_DEEP, record.place)) from None
        yield record, text


def as_text(keeper: Keeper) -> str:
    records = "".join(f"def {text}" for _, text in _each_record(keeper, show_record))
    return f"------------- Defs -----------------\n{records}"


def _json_value(value: Any) -> Any:
    if value is None or isinstance(value, int | str):
        return value
    if type(value) is tuple or type(value) is Bits:
        return [_json_value(each) for each in (value if type(value) is tuple else value.bits)]
    found: dict[str, Any] = {"printable": show(value)}
    if isinstance(value, Record):
        found |= {"kind": "def", "def": value.name}
    elif type(value) is Symbol:
        found |= {"kind": "var" if value.index is None else "varbit", "var": value.field}
        if value.index is not None:
            found["index"] = value.index
    elif type(value) is Dag:
        args = [[_json_value(each), name] for each, name in zip(value.args, value.names, strict=True)]
        found |= {"kind": "dag", "operator": _json_value(value.operator), "args": args}
        if value.name is not None:
            found["name"] = value.name
    return found


def _json_record(record: Def) -> str:
    shape = record.shape
    spans = [record.span]
    found = {field: _json_value(record.resolve(field)) for field in shape.types}
    found |= {
        "!name": record.name,
        "!anonymous": record.is_anonymous,
        "!superclasses": list(shape.ancestors),
        "!fields": [field for field in shape.types if field in shape.loose],
        "!locs": [f"{os.path.basename(span.source.name)}:{span.line}" for span in spans],
    }
    return json.dumps(found, separators=(",", ":"), sort_keys=True)


def as_json(keeper: Keeper) -> str:
    instances: dict[str, list[str]] = {name: [] for name in keeper.classes}
    members = []
    for record, text in _each_record(keeper, _json_record):
        members.append(f"{json.dumps(record.name)}:{text}")
        for name in record.shape.ancestors:
            instances[name].append(record.name)
    index = json.dumps(instances, separators=(",", ":"), sort_keys=True)
    return "{" + ",".join([f'"!instanceof":{index}', '"!tablegen_json_version":1', *members]) + "}\n"
