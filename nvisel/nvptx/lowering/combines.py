from nvisel.dag.factory import Rule

COMBINES: dict[str, list[Rule]] = {}
LATE_OPCODES: frozenset[str] = frozenset()
