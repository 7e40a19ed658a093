"""What the stages before selection tell an observer. `select.trace` adds the events of the matcher."""

from collections.abc import Mapping

from nvisel import ir
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Value
from nvisel.diagnostics import Span


class StageObserver:
    @property
    def wants_steps(self) -> bool:
        """Whether it overrides `step`. Wording the steps of a DAG costs as much as taking them."""
        return type(self).step is not StageObserver.step

    def step(self, kind: str, rule: str, detail: str, span: Span | None) -> None:
        """A named rule changed the program. `kind` is `upgrade`, `pass`, `combine` or `legalise`."""

    def built(self, dag: SelectionDAG, values: Mapping[ir.Value, Value | list[Value]]) -> None:
        """A block's DAG is built, and these nodes stand for these IR values."""

    def stage(self, function: ir.Function, block: ir.Block, stage_name: str, dag: SelectionDAG) -> None:
        """A block's DAG has been through a stage."""
