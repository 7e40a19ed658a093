"""Fuzz the C++ interpreter: any text gives a value or a not-modelled error, and soon.

    python tests/fuzz/fuzz_snippets.py -max_total_time=600 -timeout=10

Half of the inputs are raw text. The others are spelt from the interpreter's vocabulary, so that they run.
"""

import contextlib
import sys

import atheris

with atheris.instrument_imports(include=["nvisel.cpp", "nvisel.select"]):
    from nvisel import load_description
    from nvisel.context import Context
    from nvisel.cpp import library, numbers, storage
    from nvisel.cpp.snippet import Snippet
    from nvisel.dag.graph import SelectionDAG
    from nvisel.dag.node import Memory
    from nvisel.diagnostics import NviselError, Source, Span
    from nvisel.ir.reader import read_module
    from nvisel.options import Options
    from nvisel.pipeline import compile_module
    from nvisel.select import vocabulary
    from nvisel.select.scope import SelectorScope

storage.Scope.step_limit = 200  # Endless loops are easy to find, and each would take a second.

MODULE = compile_module(
    read_module(Source("f.ll", "define void @f() { ret void }")), load_description(), Options()
).context
ATOMS = [
    *[
        "N",
        "Op",
        "Imm",
        "V",
        "x",
        "y",
        "CurDAG",
        "TM",
        "TM.Options.NoNaNsFPMath",
        "MVT::i32",
        "MVT::f16",
        "A::B",
    ],
    *["0", "1", "3", "64", "-1", "0xFFFFFFFFu", "1ULL", "0.5f", "1e308", '"s"', "true", "nullptr", "{1, 2}"],
    *["APInt(8, 200)", "APFloat(1.0)", "N->getOperand(0)", "SDLoc(N)", "getDivF32Level"],
]
FUNCTIONS = [
    *library.NAMES,
    *vocabulary.FUNCTIONS,
    "getDivF32Level",
    "x",
    "getI32Imm",
    "isInt<8>",
    "cast<ConstantSDNode>",
]
METHODS = [
    *numbers.APInt.METHODS,
    *numbers.APFloat.METHODS,
    *numbers.ValueType.METHODS,
    "size",
    "starts_with",
]
METHODS += [
    name.lstrip("->")
    for table in (*vocabulary.METHODS_BY_TYPE.values(), vocabulary.DAG_METHODS)
    for name in table
]
OPERATORS = ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "==", "!=", "<", ">=", "&&", "||"]
TYPES = ["auto", "int", "unsigned", "bool", "uint64_t", "float", "double", "const APInt &", "SDValue"]
EXPRESSIONS = [
    *[
        "@atom",
        "@atom",
        "(@e @op @e)",
        "@function(@e)",
        "@function(@e, @e)",
        "@e.@method()",
        "@e->@method(@e)",
    ],
    *[
        "@e.@method(@e, @e, @e)",
        "(!@e)",
        "(-@e)",
        "(~@e)",
        "(@e ? @e : @e)",
        "((@type)@e)",
        "@e[@e]",
        "{@e, @e}",
    ],
    *["(x = @e)", "(y *= @e)", "(x++)", "[&](@type y) { @s return @e; }"],
]
STATEMENTS = [
    *[
        ";",
        "return @e;",
        "@type x = @e;",
        "@e;",
        "if (@e) { @s } else { @s }",
        "for (@type y : @e) { @s @s }",
    ],
    *["switch (@e) { case @e: @s default: @s }", "while (@e) { @s }", "break;", "continue;", "@s @s"],
]
CHOICES = {"atom": ATOMS, "op": OPERATORS, "function": FUNCTIONS, "method": METHODS, "type": TYPES}
CHOICES |= {"e": EXPRESSIONS, "s": STATEMENTS}


def spell(data):
    text = "auto x = @e; auto y = @e; @s return @e;"
    while (at := text.find("@")) >= 0:
        kind = next(kind for kind in CHOICES if text.startswith(kind, at + 1))
        choices = CHOICES[kind]
        text = text[:at] + choices[data.ConsumeIntInRange(0, len(choices) - 1)] + text[at + 1 + len(kind) :]
    return text


def run_one(raw):
    data = atheris.FuzzedDataProvider(raw)
    kind = data.PickValueInList(["node", "transform", "int64", "APInt", "APFloat"])
    dag = SelectionDAG()
    one, half = dag.constant(-3, "i32"), dag.leaf("ConstantFP", "f16", 0x3800)
    load = dag.node("load", ("i32", "ch"), (dag.entry, one), Memory("i32", 1, 4))
    node = data.PickValueInList([one, half, load, dag.node("add", ("i32",), (load, one))])
    code = spell(data) if data.ConsumeBool() else data.ConsumeUnicodeNoSurrogates(400)
    context = Context(MODULE, MODULE.module.functions["f"], 0)
    scope = SelectorScope(dag, context)
    snippet = Snippet("p", code, Span(Source("fuzz.td", code), 0, 0), kind)
    with contextlib.suppress(NviselError):
        (scope.transform if kind == "transform" else scope.accepts)(snippet, node)


if __name__ == "__main__":
    atheris.Setup(sys.argv, run_one)
    atheris.Fuzz()
