import re
import shutil

import pytest

from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.loading import load_description

NEW_METHODS = """
  // bool hasNew() const { return true; }
  bool hasNew() const { return hasPTXWithAccelSMs(87, {100, 120}); }
  bool hasPTXWithAccelSMs(unsigned PTXVersion, ArrayRef<unsigned> Versions) const;
"""
IMPLEMENTATION = """
static cl::opt<bool> NoNew("nvptx-no-new", cl::Hidden, cl::init(false));
bool NVPTXSubtarget::hasPTXWithAccelSMs(unsigned PTXVersion,
                                        ArrayRef<unsigned> Versions) const {
  if (NoNew || getPTXVersion() < PTXVersion || getFullSmVersion() % 10 != 3)
    return false;
  for (unsigned SM : Versions)
    if (SM == getSmVersion())
      return true;
  return false;
}
"""


@pytest.fixture(scope="session")
def extra(root, tmp_path_factory):
    """Extra.td, with the built-in header and a few more methods."""
    folder = tmp_path_factory.mktemp("extra")
    shutil.copy(root / "tests/select/Extra.td", folder)
    (folder / "ExtraSubtarget.h").write_text((root / "td/NVPTXSubtarget.h").read_text() + NEW_METHODS)
    (folder / "ExtraSubtarget.cpp").write_text(IMPLEMENTATION)
    return load_description(folder / "Extra.td", [root / "td"])


@pytest.fixture(scope="session")
def compile_body(extra):
    """The PTX lines, less loads and stores of parameters, of a function of %a and %b that returns %r."""

    def run(body, attributes="", description=extra, observer=None, **options):
        result = "%r" if "%r =" in body else "0"
        text = (
            f"define i32 @f(i32 %a, i32 %b, ptr %p, float %x) {attributes} {{\n{body}\nret i32 {result}\n}}"
        )
        module = read_module(Source("t.ll", text))
        ptx = compile_module(module, description, Options(**options), observer=observer).ptx()
        return [" ".join(line.split()) for line in re.findall(r"^\t(?!ret|\w+\.param)[a-z].*", ptx, re.M)]

    return run
