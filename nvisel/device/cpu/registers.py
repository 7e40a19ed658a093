"""PTX's special registers, as Python expressions in the thread `t`."""

_TRIPLES = {
    "%tid": "t.index",
    "%ntid": "t.launch.geometry.block",
    "%ctaid": "t.block.index",
    "%nctaid": "t.launch.geometry.grid",
    "%clusterid": "t.block.cluster.index",
    "%nclusterid": "t.launch.cluster_count",
    "%cluster_ctaid": "t.block.in_cluster",
    "%cluster_nctaid": "t.launch.cluster_size",
}

SPECIAL_REGISTERS = {
    **{
        f"{name}.{axis}": f"{triple}[{at}]"
        for name, triple in _TRIPLES.items()
        for at, axis in enumerate("xyz")
    },
    **{f"{name}.w": "0" for name in _TRIPLES},
    "%laneid": "t.lane",
    "%warpid": "t.warp.number",
    "%nwarpid": "64",
    "%smid": "t.block.rank",
    "%nsmid": "len(t.block.cluster.blocks)",
    "%gridid": "1",
    "%lanemask_eq": "1 << t.lane",
    "%lanemask_lt": "(1 << t.lane) - 1",
    "%lanemask_le": "(2 << t.lane) - 1",
    "%lanemask_gt": "-2 << t.lane",
    "%lanemask_ge": "-1 << t.lane",
    "%cluster_ctarank": "t.block.rank",
    "%cluster_nctarank": "len(t.block.cluster.blocks)",
    "%is_explicit_cluster": "t.launch.geometry.cluster is not None",
    "%dynamic_smem_size": "t.launch.geometry.shared_bytes",
    **dict.fromkeys(["%clock", "%clock64", "%globaltimer", "%globaltimer_lo"], "t.launch.tick()"),
    **dict.fromkeys(["%clock_hi", "%globaltimer_hi"], "t.launch.tick() >> 32"),
}
