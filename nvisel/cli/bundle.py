"""The bytecode of the modules that `nvisel llc` has used, in one file beside their .pyc files.

A small compilation imports over 150 modules, and finding and opening them takes longer than compiling does.
Like a .pyc file, an entry is used only while its source has the same size and time.
"""

import collections
import marshal
import mmap
import os
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import cache_from_source
from types import CodeType, ModuleType

from nvisel.diagnostics import NviselError
from nvisel.files import replace_file

_HEADER_SIZE = 8


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_ctime_ns


class _Loader(SourceFileLoader):
    code: memoryview

    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(self.code)
        return code


class Bundle:
    """A finder for `sys.meta_path`."""

    def __init__(self) -> None:
        self._path = cache_from_source(__file__).removesuffix(".pyc") + ".modules"
        self._missed: list[str] = []
        self._index: dict[str, tuple[str, tuple[int, int] | None, int, int]] = {}
        """By name: a module's file, its stamp, and where its code starts and ends."""
        self._order: list[str] = []
        """The modules that `import_all` needed, each after those that it imports."""
        self._constructors: dict[str, CodeType] = {}
        """What `collections.namedtuple` evaluates for each class, by its source."""
        with (
            suppress(OSError, ValueError, EOFError, TypeError),
            open(self._path, "rb", buffering=0) as stream,
        ):
            self._content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))
            home, *parts = marshal.loads(self._content[int.from_bytes(self._content[:_HEADER_SIZE]) :])
            if home == (__file__, sys.version):
                self._index, self._order, self._constructors = parts

    def install(self) -> None:
        """Serve this process's imports from now on, and the code of its named tuples."""
        sys.meta_path.insert(0, self)
        vars(collections)["eval"] = self._evaluate

    def _evaluate(self, source: str, names: dict[str, object]) -> object:
        if source not in self._constructors:
            self._constructors[source] = compile(source, "<string>", "eval")
        return eval(self._constructors[source], names)

    def import_all(self, name: str) -> None:
        """Import a module and all that it imports. If none has changed, they just run in the known order."""
        entries = [self._index.get(each, ("", None, 0, 0)) for each in self._order]
        if not entries or any(not path or _stamp(path) != stamp for path, stamp, _, _ in entries):
            before = {*sys.modules}
            import_module(name)
            self._order = [each for each in sys.modules if each.startswith("nvisel.") and each not in before]
            return
        for each, (path, *_) in zip(self._order, entries, strict=True):
            module = sys.modules[each] = ModuleType(each)
            module.__file__ = path
            if path.endswith("__init__.py"):
                module.__path__ = [os.path.dirname(path)]
        for each, (*_, start, end) in zip(self._order, entries, strict=True):
            exec(marshal.loads(self._content[start:end]), vars(sys.modules[each]))
            package, _, last = each.rpartition(".")
            setattr(sys.modules[package], last, sys.modules[each])

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        path, stamp, start, end = self._index.get(name, ("", None, 0, 0))
        if not path or _stamp(path) != stamp:
            self._missed += [name] if name.startswith("nvisel.") else []
            return None
        loader = _Loader(name, path)
        loader.code = self._content[start:end]
        spec = ModuleSpec(name, loader, origin=path)
        spec.has_location, spec.cached = True, self._path
        if path.endswith("__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(path)]
        return spec

    def save(self) -> None:
        """Add the modules that had to be imported in the usual way."""
        missed = [sys.modules[name].__loader__ for name in self._missed if name in sys.modules]
        if not missed or sys.dont_write_bytecode or not os.access(os.path.dirname(self._path), os.W_OK):
            return
        codes = {name: (*each[:2], self._content[each[2] : each[3]]) for name, each in self._index.items()}
        with suppress(OSError, SyntaxError, NviselError):
            for each in missed:
                if type(each) is SourceFileLoader:
                    stamp, compiled = _stamp(each.path), each.get_code(each.name)
                    codes[each.name] = each.path, stamp, memoryview(marshal.dumps(compiled))
            body, index = bytearray(), {}
            for name, (path, stamp, code) in codes.items():
                index[name] = path, stamp, _HEADER_SIZE + len(body), _HEADER_SIZE + len(body) + len(code)
                body += code
            header = (_HEADER_SIZE + len(body)).to_bytes(_HEADER_SIZE)
            replace_file(
                self._path,
                header
                + body
                + marshal.dumps(((__file__, sys.version), index, self._order, self._constructors)),
            )
