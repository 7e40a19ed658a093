"""A strict load in, all its records out, as llvm-tblgen's text or JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from nvisel.tablegen import limits
from nvisel.tablegen.expansion import Instantiation
from nvisel.tablegen.faults import Fault
from nvisel.tablegen.printer import show
from nvisel.tablegen.records import Def, Keeper
from nvisel.tablegen.values import UNRESOLVED, Bits, Dag, Record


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


@limits.deep_stack()
def as_text(keeper: Keeper) -> str:
    records = "".join(f"def {text}" for _, text in _each_record(keeper, Def.text))
    return f"------------- Defs -----------------\n{records}"


def _compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), sort_keys=True)


class _JsonWriter:
    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, str]] = {}
        """Most values are shared by many records. Keeping one alive keeps its id its own."""

    def value(self, value: Any) -> str:
        known = self._known.get(id(value))
        if known is None:
            known = self._known[id(value)] = value, self._encode(value)
        return known[1]

    def _array(self, values: Iterable[Any]) -> str:
        texts = list(map(self.value, values))
        limits.check_string(sum(map(len, texts)))
        return f"[{','.join(texts)}]"

    def _encode(self, value: Any) -> str:
        if value is None or isinstance(value, int | str):
            return json.dumps(value)
        if isinstance(value, tuple | Bits):
            return self._array(value.bits if isinstance(value, Bits) else value)
        if type(value) is Dag:
            args = self._array(zip(value.args, value.names, strict=True))
            name = "" if value.name is None else f'"name":{json.dumps(value.name)},'
            rest = f'"operator":{self.value(value.operator)},"printable":{json.dumps(show(value))}'
            return f'{{"args":{args},"kind":"dag",{name}{rest}}}'
        printable = json.dumps(show(value))
        if isinstance(value, Record):
            return f'{{"def":{printable},"kind":"def","printable":{printable}}}'
        if value is UNRESOLVED:
            return f'{{"kind":"complex","printable":{printable}}}'
        kind = {"kind": "var"} if value.index is None else {"kind": "varbit", "index": value.index}
        return _compact({**kind, "printable": show(value), "var": value.field})

    def record(self, record: Def) -> str:
        shape = record.shape
        origins = [scope.origin for scope in record.fields.parent.scopes()]
        places = [record.place, *(each.place for each in origins if type(each) is Instantiation)]
        about = {
            "!anonymous": record.is_anonymous,
            "!fields": [field for field in shape.types if field in shape.loose],
            "!locs": [span.short_place for span in map(record.keeper.tokens.span, places)],
            "!name": record.name,
            "!superclasses": shape.class_names,
        }
        fields = "".join([f',"{field}":{self.value(record.get(field))}' for field in sorted(shape.types)])
        return f"{_compact(about)[:-1]}{fields}}}"


@limits.deep_stack()
def as_json(keeper: Keeper) -> str:
    instances: dict[str, list[str]] = {name: [] for name in keeper.classes}
    records = []
    for record, text in _each_record(keeper, _JsonWriter().record):
        records.append(f"{json.dumps(record.name)}:{text}")
        for name in record.shape.class_names:
            instances[name].append(record.name)
    members = [f'"!instanceof":{_compact(instances)}', '"!tablegen_json_version":1', *records]
    return "{" + ",".join(members) + "}\n"
