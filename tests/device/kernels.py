"""Small PTX kernels for tests, from a body alone. They are `k(in, out)`, or `k(in, out, map)`."""

from nvisel.device.job import Address, Geometry, Job

PROLOGUE = """.version 8.4
.target sm_90a
.address_size 64
{before}
.visible .entry k(.param .u64 p_in, .param .u64 p_out{more}) {{
.reg .pred %p<9>, %first; .reg .b16 %h<9>; .reg .b32 %r<40>, %t, %s, %bar; .reg .b64 %d<40>, %in, %out;
.shared .align 1024 .b8 tile[{shared}]; .shared .align 8 .b64 barrier;
ld.param.u64 %in, [p_in]; ld.param.u64 %out, [p_out]; mov.u32 %t, %tid.x; setp.eq.u32 %first, %t, 0;
mov.u32 %s, tile; mov.u32 %bar, barrier;
"""
PREPARE = "@%first mbarrier.init.shared.b64 [%bar], 1; fence.proxy.async; bar.sync 0;\n"
CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;\n"
SEND = "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;\n"
FETCH = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"


def wait(size, tries=200_000):
    """Sets %p8 if the phase completed. It gives up in the end, so that no GPU is left hanging."""
    return f"""@%first mbarrier.arrive.expect_tx.shared.b64 _, [%bar], {size};
    {{ .reg .b32 n; .reg .pred more; mov.u32 n, 0;
    poll: mbarrier.test_wait.parity.shared.b64 %p8, [%bar], 0;
    add.u32 n, n, 1; setp.lt.and.u32 more, n, {tries}, !%p8; @more bra poll; }}\n"""


def row(pointer, base, size):
    """Points at the thread's own `size` bytes."""
    if pointer.startswith("%r"):
        return f"mad.lo.u32 {pointer}, %t, {size}, {base};\n"
    return f"mad.wide.u32 {pointer}, %t, {size}, {base};\n"


def copy(to, origin, size):
    """All threads move `size` bytes between `tile` and a pointer, and then meet."""
    ends = {"tile": "shared.v4.b32", "%in": "global.v4.b32", "%out": "global.v4.b32"}
    at = {name: "[here]" if name == "tile" else "[there]" for name in ends}
    return f"""{{ .reg .b32 n, step, here, w<4>; .reg .b64 there; .reg .pred done;
    mul.lo.u32 n, %t, 16; mov.u32 step, %ntid.x;
    next: setp.ge.u32 done, n, {size}; @done bra end;
    add.u32 here, %s, n; mad.wide.u32 there, n, 1, {origin if to == "tile" else to};
    ld.{ends[origin]} {{w0, w1, w2, w3}}, {at[origin]}; st.{ends[to]} {at[to]}, {{w0, w1, w2, w3}};
    mad.lo.u32 n, step, 16, n; bra next;
    end: fence.proxy.async; bar.sync 0; }}\n"""


def job(body, data=bytes(256), out=256, *, threads=1, shared=1024, before="", map=None, seconds=20, **sizes):
    """`out` is a size, or the buffer's first contents. `sizes` are the other fields of a Geometry."""
    more = ", .param .align 64 .b8 p_map[128]" if map else ""
    start = "mov.u64 %d39, p_map; cvta.param.u64 %d39, %d39;\n" if map else ""
    text = PROLOGUE.format(before=before, more=more, shared=shared) + start + body + "\nret;\n}\n"
    parameters = Address(0), Address(1), *([map] if map else [])
    buffers = bytes(data), bytes(out)
    return Job(
        text, "k", Geometry(block=(threads, 1, 1), **sizes), parameters, buffers, seconds, ("in", "out")
    )
