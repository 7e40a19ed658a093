# Shuffles, votes, matches and reductions, with a register or a constant for each control operand.
#
# RUN: %python %s synced > %t.ll
# RUN: llc < %t.ll -mcpu=sm_100a | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_100a -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s unsynced > %t.ll
# RUN: llc < %t.ll -mcpu=sm_60 -mattr=+ptx60 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_60 -mattr=+ptx60 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s warp_groups > %t.ll
# RUN: llc < %t.ll -mcpu=sm_90a | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_90a -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import call, constant, expect, function, intrinsic, spelt, value, write

SHUFFLES = list(product(("up", "down", "bfly", "idx"), ("i32", "f32"), (0, 1), "ri", "ri"))
VOTES = {"all": "pred", "any": "pred", "uni": "pred", "ballot": "b32"}
REDUCTIONS = {"add": "add.s32", "min": "min.s32", "max": "max.s32", "umin": "min.u32", "umax": "max.u32"}
REDUCTIONS |= {name: f"{name}.b32" for name in ("and", "or", "xor")}


def masked(name, results, form, operands, opcode, mnemonic):
    """The mask of lanes is the intrinsic's first operand, and the instruction's last."""
    lanes = value("i32", "d", form)
    call(f"nvvm.{name}", results, lanes, *operands)
    expect(opcode + form, spelt(mnemonic, "|".join(["NEW"] * len(results)), *operands, lanes))


def shuffles():
    for mode, type, tested, offset, clamp in SHUFFLES:
        operands = value(type, "a"), value("i32", "b", offset), value("i32", "c", clamp)
        name = f"{mode}.{type}{'p' * tested}"
        yield (
            mode,
            name,
            [type, *["i1"] * tested],
            operands,
            f"{name.replace('.', '_').upper()}_{offset}{clamp}",
        )


def synced():
    function()
    for mode, name, results, operands, opcode in shuffles():
        for form in "ri":
            masked(
                f"shfl.sync.{name}", results, form, operands, f"SHFL_SYNC_{opcode}", f"shfl.sync.{mode}.b32"
            )

    for (mode, type), form in product(VOTES.items(), "ri"):
        result, opcode = "i1" if type == "pred" else "i32", f"VOTE_SYNC_{mode.upper()}"
        masked(f"vote.{mode}.sync", [result], form, [value("i1", "a")], opcode, f"vote.sync.{mode}.{type}")

    for width, every, form, mask_form in product((32, 64), (0, 1), "ri", "ri"):
        mode, p = ("all", "p") if every else ("any", "")
        operands, results = [value(f"i{width}", "a", form)], ["i32", *["i1"] * every]
        opcode = f"MATCH_{(mode + p).upper()}_SYNC_{width}{form}"
        masked(
            f"match.{mode}.sync.i{width}{p}",
            results,
            mask_form,
            operands,
            opcode,
            f"match.{mode}.sync.b{width}",
        )

    intrinsic("nvvm.activemask", ["i32"], [], "ACTIVEMASK", "activemask.b32")
    for form in "ri":
        opcode = f"INT_ELECT_SYNC_{form.upper()}"
        intrinsic("nvvm.elect.sync", ["i32", "i1"], [value("i32", "d", form)], opcode, "elect.sync")

    floats = product(("min", "max"), ("", ".abs"), ("", ".NaN"))
    reductions = REDUCTIONS | {f"f{''.join(parts)}": f"{''.join(parts)}.f32" for parts in floats}
    for name, text in reductions.items():
        type = "f32" if name[0] == "f" else "i32"
        operands, opcode = (
            [value(type, "a"), value("i32", "d")],
            f"REDUX_SYNC_{name.replace('.', '_').upper()}",
        )
        intrinsic(f"nvvm.redux.sync.{name}", [type], operands, opcode, f"redux.sync.{text}")


def unsynced():
    function()
    for mode, name, results, operands, opcode in shuffles():
        intrinsic(f"nvvm.shfl.{name}", results, operands, f"SHFL_{opcode}", f"shfl.{mode}.b32")
    for mode, type in VOTES.items():
        results = ["i1" if type == "pred" else "i32"]
        intrinsic(
            f"nvvm.vote.{mode}", results, [value("i1", "a")], f"VOTE_{mode.upper()}", f"vote.{mode}.{type}"
        )


def warp_groups():
    function()
    for action in ("inc", "dec"):
        mnemonic = f"setmaxnreg.{action}.sync.aligned.u32"
        intrinsic(
            f"nvvm.{mnemonic}", [], [constant("i32", 96)], f"INT_SET_MAXNREG_{action.upper()}", mnemonic
        )
    for action in ("fence", "commit_group", "wait_group"):
        mnemonic, pending = f"wgmma.{action}.sync.aligned", [constant("i64", 1)] * (action == "wait_group")
        intrinsic(f"nvvm.{mnemonic}", [], pending, f"INT_NVVM_{mnemonic.replace('.', '_').upper()}", mnemonic)


write(synced, unsynced, warp_groups)
