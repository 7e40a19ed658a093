"""IR as read in; IR as llc's DAG builder would see it out.

`module` holds what is done once, and `table` lists the passes that then run on each function. After them
every block is reachable, every access states its alignment, and every atomic is one that PTX has.
"""

from typing import TYPE_CHECKING

from nvisel.nvptx.prepare.module import prepare_module, upgrade_module
from nvisel.nvptx.prepare.table import prepare_function
from nvisel.passes import submodule_loader

if not TYPE_CHECKING:
    __getattr__ = submodule_loader(__name__)

__all__ = ["prepare_function", "prepare_module", "upgrade_module"]
