"""The CPU executor on small PTX kernels: what it computes, and each thing that it refuses to let pass."""

import re
import struct

import pytest
from device.kernels import CLUSTER_SYNC, FETCH, PREPARE, SEND, copy, job, row, wait

from nvisel import LaunchError, NotModelledError
from nvisel.device.cpu.execution import call, execute

HEADER = ".version 8.0\n.target sm_90\n.address_size 64\n"
PAIR = {"grid": (2, 1, 1), "cluster": (2, 1, 1)}
MINE, RESULT = row("%r1", "%s", 4), row("%d1", "%out", 4) + "st.global.u32 [%d1], %r2;"
NEIGHBOUR = "xor.b32 %r3, %t, 1; mad.lo.u32 %r3, %r3, 4, %s; ld.shared.u32 %r2, [%r3];"
LOAD = PREPARE + f"@%first {FETCH} [%s], [%in], 64, [%bar];"
STORE = copy("tile", "%in", 64) + "cp.async.bulk.global.shared::cta.bulk_group [%out], [%s], 64;"
ASYNC = "cp.async.ca.shared.global [%s], [%in], 4; cp.async.commit_group;"
ASYNC += ASYNC.replace("[%s]", "[%s+4]")
COUNTING = struct.pack("<64I", *range(1, 65))


def words(body, count, **settings):
    return list(
        struct.unpack_from(f"<{count}I", execute(job(body, COUNTING, 4 * max(count, 64), **settings))[1])
    )


@pytest.mark.parametrize(
    ("body", "settings", "name", "message"),
    [
        (
            "ld.global.u32 %r1, [%in+256];",
            {},
            "ILLEGAL_ADDRESS",
            "at offset 256 of 'in', which has 256 bytes",
        ),
        (
            "st.shared.u8 [%s+-1], 0;",
            {},
            "ILLEGAL_ADDRESS",
            "writes 1 byte out of bounds, at offset -1 of 'tile'",
        ),
        (".local .b8 own[8]; ld.local.u64 %d1, [own+8];", {}, "ILLEGAL_ADDRESS", "offset 8 of 'own'"),
        ("cvta.shared.u64 %d1, tile; ld.global.u32 %r1, [%d1];", {}, "ILLEGAL_ADDRESS", "no global memory"),
        ("st.v2.u32 [%out+4], {%t, %t};", {}, "MISALIGNED_ADDRESS", "must be a multiple of 8"),
        ("call %in, (), p;", {}, "INVALID_PC", "not the address of a function"),
        ("call f;", {"before": ".func f() { call f; ret; }"}, "ILLEGAL_ADDRESS", "overflows its stack"),
        ("again: alloca.u64 %d1, 4096; bra again;", {}, "ILLEGAL_ADDRESS", "512 KiB for a thread"),
        ("add.s32 %r1, %d1, 1;", {}, "INVALID_PTX", "'%d1' has 64 bits, but 'add.s32' needs 32"),
        ("mov.u32 %r40, 0;", {}, "INVALID_PTX", "'%r40' is not declared"),
        (
            MINE + "st.shared.u32 [%r1], %t;" + NEIGHBOUR,
            {"threads": 2},
            "RACE",
            r"thread \(1.* writes byte 4 .* read",
        ),
        (
            "st.shared.u32 [%s], %t;",
            {"threads": 2},
            "RACE",
            r"which thread \(0, 0, 0\) .* wrote with no barrier",
        ),
        ("@%first st.shared.u32 [%s], 1; ld.shared.u8 %h1, [%s+3];", {"threads": 2}, "RACE", "reads byte 3"),
        ("@%first st.shared.u32 [%s], 0; red.shared.add.u32 [%s], 1;", {"threads": 2}, "RACE", "wrote"),
        ("red.shared.add.u32 [%s], 1; ld.shared.u32 %r1, [%s];", {"threads": 2}, "RACE", "no barrier"),
        (
            "@%first st.shared.u32 [%s], 1; bar.warp.sync -1; ld.shared.u32 %r1, [%s];",
            {"threads": 33},
            "RACE",
            r"\(32,",
        ),
        (
            LOAD + "ld.shared.u32 %r1, [%s+60];",
            {},
            "UNFINISHED_COPY",
            "byte 60 of 'tile', which a copy has yet to fill",
        ),
        (LOAD + "bar.sync 0;", {}, "UNFINISHED_COPY", "still under way when block"),
        (
            LOAD + wait(64, tries=1) + "ld.shared.u32 %r1, [%s];",
            {},
            "UNFINISHED_COPY",
            "no thread has waited",
        ),
        (
            LOAD
            + "@!%first bra read;"
            + wait(64)
            + "read: nanosleep.u32 1;"
            + "nanosleep.u32 1;" * 9
            + NEIGHBOUR,
            {"threads": 2},
            "UNFINISHED_COPY",
            "another thread has waited for it, but no barrier tells this one",
        ),
        (STORE + "st.shared.u32 [%s], 0;", {}, "UNFINISHED_COPY", "which a copy has yet to read"),
        (STORE + "cp.async.bulk.wait_group 0;", {}, "UNFINISHED_COPY", "still under way"),
        (ASYNC + "cp.async.wait_group 1; ld.shared.u64 %d1, [%s];", {}, "UNFINISHED_COPY", "reads byte 4"),
        (
            LOAD + wait(80),
            {},
            "DEADLOCK",
            "'barrier', which is missing 16 bytes: it expects 80, and copies bring 64",
        ),
        (LOAD + wait(48), {"threads": 64}, "DEADLOCK", "and 63 others wait for phase 0 .* 16 bytes too many"),
        (PREPARE.replace("], 1", "], 3") + wait(0), {}, "DEADLOCK", "lacks 2 of its 3 arrivals"),
        (
            "shr.u32 %r1, %t, 5; bar.sync %r1;",
            {"threads": 64},
            "DEADLOCK",
            "barrier 0, which has 1 of the 2 warps.*barrier 1",
        ),
        (
            "@%first bar.warp.sync 3; bar.sync 0;",
            {"threads": 2},
            "DEADLOCK",
            "1 more lane of warp 0, .* 0x00000002",
        ),
        (
            "@%first barrier.cluster.arrive; @%first barrier.cluster.wait; bar.sync 0;",
            {"threads": 2},
            "DEADLOCK",
            "lacks 1",
        ),
        ("mbarrier.arrive.shared.b64 _, [%bar];", {}, "UNDEFINED_BEHAVIOUR", "has not been initialised"),
        (
            "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%s];",
            {"threads": 8},
            "UNDEFINED_BEHAVIOUR",
            "all 32 lanes",
        ),
        (
            "mapa.shared::cluster.u32 %r1, %s, 0; st.shared::cluster.u32 [%r1], 1;",
            PAIR,
            "",
            "which has ended",
        ),
        ("spin: bra spin;", {"seconds": 0.05}, "TIMEOUT", "stopped after 0.05 s.*is still running here"),
        ("", {"seconds": 0.05, "grid": (2**31 - 1, 65535, 1)}, "TIMEOUT", "stopped after"),
    ],
    ids=lambda each: each[:24] if isinstance(each, str) else "",
)
def test_a_mistake_is_named(body, settings, name, message):
    with pytest.raises(LaunchError) as caught:
        words(body, 1, **settings)
    assert caught.value.name.endswith(name)
    assert re.search(message, str(caught.value), re.S), caught.value


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ("tcgen05.fence::before_thread_sync;", "the instruction 'tcgen05.fence::before_thread_sync'"),
        ("wgmma.fence.sync.aligned;", "the instruction 'wgmma.fence.sync.aligned'"),
        ("mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 a, b, c, d, e, 0;", "'.sp' in 'mma.sp"),
        (
            f"cp.async.bulk.tensor.2d.tile::gather4{FETCH[13:]} [%s], [%in, {{0, 1, 2, 3, 4}}], [%bar];",
            "'.tile::g",
        ),
        ("ld.global.frob.u32 %r1, [%in];", "'.frob' in 'ld.global.frob.u32'"),
        ("add.frob.u32 %r1, %r1, 1;", "'.frob' in 'add.frob.u32'"),
        ("mov.u32 %r1, %envreg3;", "the special register '%envreg3'"),
        ("call elsewhere;", "a call of 'elsewhere', which has no body"),
    ],
)
def test_what_is_not_covered_is_refused_by_name(body, named):
    with pytest.raises(NotModelledError, match=re.escape(f"not modelled: {named}")):
        words(body, 1, before=".extern .func elsewhere();")


@pytest.mark.parametrize("barrier", ["bar.sync 0;", "bar.warp.sync 15;", "bar.sync 3, 32;", CLUSTER_SYNC])
def test_a_barrier_orders_accesses(barrier):
    assert words(MINE + "st.shared.u32 [%r1], %t;" + barrier + NEIGHBOUR + RESULT, 4, threads=4) == [
        1,
        0,
        3,
        2,
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("add.u32 %r1, %s, %t; st.shared.u8 [%r1], %t; bar.sync 0; ld.shared.u32 %r2, [%s];", 0x03020100),
        ("st.shared.u32 [%s], 7; ld.shared.u32 %r2, [%s];", 7),
        (
            "setp.eq.u32 %p1, %t, 3; @%p1 st.shared.u32 [%s], 9; @%p1 exit; bar.sync 0; "
            "ld.shared.u32 %r2, [%s];",
            9,
        ),
        (
            "@%first st.shared.u32 [%s], 0; bar.sync 0; red.shared.add.u32 [%s], %t; "
            "bar.sync 0; ld.shared.u32 %r2, [%s];",
            6,
        ),
        (
            ASYNC.replace("cp.async.ca", "@%first cp.async.ca")
            + "cp.async.wait_group 1; bar.sync 0; ld.shared.u32 %r2, [%s];",
            1,
        ),
    ],
    ids=["bytes of one word", "one value", "a writer that ends", "atomics", "the older group"],
)
def test_these_are_no_races(body, expected):
    assert words(body + RESULT, 1, threads=4) == [expected]


@pytest.mark.parametrize(
    ("take", "give"),
    [
        ("atom.acquire.cta.shared.cas.b32 %r1, [%s], 0, 1;", "st.release.cta.shared.u32 [%s], 0;"),
        (
            "atom.shared.cas.b32 %r1, [%s], 0, 1; membar.cta;",
            "membar.cta; atom.shared.exch.b32 %r1, [%s], 0;",
        ),
    ],
)
def test_a_lock_orders_accesses_only_by_its_orderings(take, give):
    body = (
        "@%first st.shared.u64 [%s], 0; bar.sync 0;"
        + f"again: {take} setp.ne.u32 %p1, %r1, 0; @%p1 bra again;"
    )
    body += "ld.shared.u32 %r2, [%s+4]; nanosleep.u32 1; add.u32 %r2, %r2, 1; st.shared.u32 [%s+4], %r2;"
    body += give + "bar.sync 0; ld.shared.u32 %r2, [%s+4];" + RESULT
    assert words(body, 1, threads=8) == [8]
    with pytest.raises(LaunchError, match="RACE"):
        words(body.replace("acquire", "relaxed").replace("membar.cta;", ""), 1, threads=8)


def test_volatile_accesses_keep_a_warp_in_step():
    step = "ld.volatile.shared.u32 %r3, [%r1+-{}]; add.u32 %r2, %r2, %r3; st.volatile.shared.u32 [%r1], %r2;"
    body = (
        MINE
        + "st.shared.u32 [%r1], 0; add.u32 %r1, %r1, 32; mov.u32 %r2, 1; st.shared.u32 [%r1], 1; bar.sync 0;"
    )
    assert words(body + "".join(map(step.format, (4, 8, 16))) + RESULT, 8, threads=8) == [*range(1, 9)]


def test_a_block_may_wait_for_a_later_one():
    body = "red.add.u32 [%out], 1; spin: ld.acquire.gpu.u32 %r1, [%out];"
    body += "setp.lt.u32 %p1, %r1, 40; @%p1 bra spin;"
    assert words(body, 1, grid=(40, 1, 1)) == [40]


def test_a_pipeline_reuses_its_buffer_through_two_mbarriers():
    test = "{{ again: mbarrier.try_wait.parity.shared.b64 %p1, [{}], {}; @!%p1 bra again; }}"
    body = (
        "add.u32 %r9, %s, 512; @%first mbarrier.init.shared.b64 [%r9], 1;"
        + PREPARE
        + "mov.u32 %r1, 0; mov.u32 %r2, 0;"
    )
    body += "next: and.b32 %r4, %r1, 1; xor.b32 %r5, %r4, 1; @!%first bra consume;" + test.format(
        "%r9", "%r5"
    )
    body += "mbarrier.arrive.expect_tx.shared.b64 _, [%bar], 16;"
    body += f"mad.wide.u32 %d2, %r1, 16, %in; {FETCH} [%s], [%d2], 16, [%bar];"
    body += (
        "bra on; consume:" + test.format("%bar", "%r4") + "ld.shared.u32 %r3, [%s]; add.u32 %r2, %r2, %r3;"
    )
    body += "mbarrier.arrive.shared.b64 _, [%r9]; on: add.u32 %r1, %r1, 1;"
    body += "setp.lt.u32 %p1, %r1, 16; @%p1 bra next;"
    assert words(body + RESULT, 2, threads=2) == [0, sum(range(1, 65, 4))]


def test_a_copy_to_global_memory_lands_only_at_the_full_wait():
    peek = "ld.global.u32 %r1, [%out]; st.global.u32 [%out+{}], %r1;"
    body = STORE + "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0; st.shared.u32 [%s], 99;"
    assert words(body + peek.format(64) + SEND + peek.format(68), 18)[15:] == [16, 0, 1]
    assert words(body, 2) == [1, 2]


def test_a_byte_mask_applies_to_each_sixteen_bytes():
    body = (
        STORE.replace("bulk_group", "bulk_group.cp_mask")
        .replace("64;", "64, 0x0F0F;")
        .replace("n, 64, 0x0F0F", "n, 64")
    )
    assert words(body + SEND, 8) == [1, 0, 3, 0, 5, 0, 7, 0]


def test_recursion_is_not_limited_by_pythons():
    text = """.func (.param .b32 r) total(.param .b32 n) { .reg .b32 a, b; .reg .pred p; .local .b32 kept;
      ld.param.b32 a, [n]; st.local.b32 [kept], a; mov.b32 b, 0; setp.eq.u32 p, a, 0; @p bra end;
      { .param .b32 x; .param .b32 y; sub.u32 a, a, 1; st.param.b32 [x], a;
      call (y), total, (x); ld.param.b32 b, [y]; }
      end: ld.local.b32 a, [kept]; add.u32 a, a, b; st.param.b32 [r], a; ret; }"""
    assert call(HEADER + text, "total", [3000]) == 3000 * 3001 // 2


@pytest.mark.parametrize("bits", [32, 64])
def test_generic_addresses_reach_every_space(bits):
    text = """.const .u32 c = 1; .global .u32 g = 20; .shared .u32 s;
      .global .uW table[2] = {generic(c), generic(g)};
    .func (.param .b32 r) f(.param .align 4 .b8 pair[8], .param .bW pointer) { .reg .bW p;
      .reg .b32 a, b; .local .b32 l;
      ld.global.uW p, [table]; ld.u32 a, [p]; ld.global.uW p, [table+W/8]; ld.u32 b, [p]; add.u32 a, a, b;
      cvta.shared.uW p, s; st.u32 [p], a; ld.shared.u32 a, [s]; cvta.local.uW p, l;
      st.u32 [p], a; ld.local.u32 a, [l];
      mov.bW p, pair; ld.local.u32 b, [p+4]; add.u32 a, a, b; ld.param.bW p, [pointer]; st.u32 [p], a;
      st.param.b32 [r], a; ret; }"""
    buffer = bytearray(4)
    assert (
        call(
            (HEADER + text).replace("W", str(bits)).replace("size 64", f"size {bits}"),
            "f",
            [300 << 32, buffer],
        )
        == 321
    )
    assert buffer == (321).to_bytes(4, "little")


def test_the_carry_flag_and_a_table_of_branches():
    body = "add.cc.u32 %r1, %t, -1; addc.u32 %r1, 0, 0; to: .branchtargets a, b; brx.idx %r1, to;"
    assert words(body + "a: mov.u32 %r2, 10; bra end; b: mov.u32 %r2, 20; end:" + RESULT, 3, threads=3) == [
        10,
        20,
        20,
    ]


def test_printf_follows_c():
    format = "%hhd|%5u|%-4x|%#o|%lld|%.2f|%e|%a|%c|%s|%*d|%%\n"
    values = struct.pack("<iIIIqdddi4xQii", 255, 7, 171, 8, -(2**40), 2.5, 1e-3, 0.75, 65, 0, -3, 1)
    before = ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);"
    before += f".global .b8 text[] = {{{', '.join(map(str, format.encode()))}, 0}};"
    printed = []
    execute(
        job("cvta.global.u64 %d1, text; call (%r1), vprintf, (%d1, %in);", values, before=before),
        output=printed.append,
    )
    assert printed == ["-1|    7|ab  |010|-1099511627776|2.50|1.000000e-03|0x1.8p-1|A|(null)|1  |%\n"]


def test_freed_memory_cannot_be_used():
    before = ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);"
    body = "call (%d2), malloc, (8); st.u32 [%d2+4], 5; ld.u32 %r2, [%d2+4]; call free, (%d2);" + RESULT
    assert words(body, 1, before=before) == [5]
    with pytest.raises(LaunchError, match="out of bounds"):
        words(body + "ld.u32 %r2, [%d2];", 1, before=before)
