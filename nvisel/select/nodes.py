"""What both the matcher and a pattern's C++ ask about a node."""

from nvisel.dag.node import Value

CONSTANTS = ("Constant", "TargetConstant")
FP_CONSTANTS = ("ConstantFP", "TargetConstantFP")


def node_has_one_use(node: Value) -> bool:
    """Unlike `_uses`, this takes no longer for a value with many users."""
    used = [result for result in node.node.results if result.users]
    return len(used) == 1 and used[0].has_one_use
