"""Printing: machine functions and the module around them in, PTX as llc writes it out."""

from nvisel.nvptx.printing.function import FunctionText, print_function
from nvisel.nvptx.printing.instruction import InstructionPrinter
from nvisel.nvptx.printing.module import print_module

__all__ = ["FunctionText", "InstructionPrinter", "print_function", "print_module"]
