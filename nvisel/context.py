"""What every stage may ask about the module and the function being compiled."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count
from typing import TYPE_CHECKING, Any

from nvisel import ir
from nvisel.diagnostics import Diagnostic
from nvisel.machinecode import MachineFunction
from nvisel.options import Options
from nvisel.semantics.valuetypes import integer

if TYPE_CHECKING:
    from nvisel.target.description import Description
    from nvisel.target.subtarget import Subtarget


class ModuleContext:
    def __init__(
        self,
        module: ir.Module,
        options: Options,
        description: Description,
        subtarget: Subtarget,
        layout: ir.DataLayout,
        warn: Callable[[Diagnostic], None],
    ) -> None:
        self.module = module
        self.options = options
        self.description = description
        self.subtarget = subtarget
        self.layout = layout
        self.warn = warn
        self.pointer_type = self.pointer_in(0)
        self.call_numbers: Iterator[int] = count()
        self.label_numbers: Iterator[int] = count()
        self.source_files: dict[str, int] = {}
        """The number of each file that a `.loc` has named."""
        self.totals = {"nodes": 0, "initialised bytes": 0}
        """What the module has needed so far of the things that are limited."""
        self.answers_by_attributes: dict[object, dict[object, Any]] = {}

    def pointer_in(self, address_space: int) -> str:
        return integer(self.layout.pointer_bits(address_space))


class Context(ModuleContext):
    """The context of one function. It also has every attribute of its module's."""

    def __init__(self, parent: ModuleContext, function: ir.Function, function_number: int) -> None:
        self.__dict__.update(parent.__dict__)
        self.parent = parent
        if "optnone" in function.attributes:
            self.options = self.options._replace(opt_level=0)
        self.function = function
        self.function_number = function_number
        self.machine = MachineFunction(function)
        self.hooks: dict[str, Any] = {}
        """The C++ names that snippets may use and only the target knows."""
        self.answers = self.answers_by_attributes.setdefault(tuple(function.attributes.items()), {})
        """What the description's C++ has said of functions with these attributes: `useF32FTZ`."""

    def denormal_modes(self, vt: str) -> tuple[str, str]:
        """The function's denormal mode for results and for operands of a type, as IR spells them."""
        attributes, options = self.function.attributes, self.options
        if environment := attributes.get("denormal_fpenv"):  # `ieee, float: preservesign|ieee`
            general, _, of_floats = str(environment).partition("float:")
            modes = (of_floats if vt == "f32" and of_floats else general).strip(", ").split("|")
        else:
            of_floats = attributes.get("denormal-fp-math-f32") or options.denormal_fp_math_f32
            general = attributes.get("denormal-fp-math", options.denormal_fp_math)
            modes = (of_floats if vt == "f32" and of_floats else general).split(",")
        return modes[0].strip(), modes[-1].strip()

    def allows(self, relaxation: str) -> bool:
        """Whether a flag or an attribute relaxes floating point in some way: `unsafe`, `no-nans`..."""
        attribute = self.function.attributes.get(f"{relaxation}-fp-math")
        if attribute is not None:
            return bool(attribute == "true")
        return bool(getattr(self.options, f"enable_{relaxation.replace('-', '_')}_fp_math"))
