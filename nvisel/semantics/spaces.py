"""NVPTX's address spaces."""

GENERIC, GLOBAL, SHARED, CONSTANT, LOCAL, TENSOR, SHARED_CLUSTER, PARAM = 0, 1, 3, 4, 5, 6, 7, 101

SHORTENED = (SHARED, CONSTANT, LOCAL, SHARED_CLUSTER)
"""Those whose pointers have 32 bits under `--nvptx-short-ptr`."""

NAMES = {
    GENERIC: "generic",
    GLOBAL: "global",
    SHARED: "shared",
    CONSTANT: "const",
    LOCAL: "local",
    SHARED_CLUSTER: "shared_cluster",
    PARAM: "param",
}
"""Those that loads, stores and casts can name, as opcodes spell them."""

PTX_NAMES = {space: name.replace("_", "::") for space, name in NAMES.items()} | {TENSOR: "tensor"}
