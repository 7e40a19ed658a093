"""`nvisel tblgen`: print the records of a TableGen file, as llvm-tblgen does with no back end."""

from __future__ import annotations

from nvisel.cli.parser import Parser
from nvisel.cli.terminal import report, write_output
from nvisel.tablegen import dump
from nvisel.tablegen.reader import read_records


def main(arguments: list[str]) -> int:
    parser = Parser("tblgen", "Check a TableGen file, and print its records.")
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="default: standard input")
    parser.add_argument("-I", action="append", default=[], metavar="DIR", help="look here for includes")
    parser.add_argument("-D", action="append", default=[], metavar="MACRO", help="define a macro")
    parser.add_argument("-o", default="-", metavar="FILE", help="write here, not to standard output")
    parser.add_argument("--dump-json", "-dump-json", action="store_true", help="print llvm-tblgen's JSON")
    options = parser.parse_args(arguments)
    records = read_records(options.file, options.I, options.D, strict=True, report=report)
    write_output(options.o, dump.as_json(records) if options.dump_json else dump.as_text(records))
    return 0
