"""The lines that docs/editor.md gives for Neovim, in Neovim."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

SESSION = """
vim.cmd.edit("tests/twice.ll")
local function hints()
  return vim.tbl_map(function(each) return each.inlay_hint.label end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
end
vim.wait(60000, function() return #hints() > 0 end)
local found = { hints = hints() }
vim.cmd.edit("td/Twice.td")
vim.api.nvim_buf_set_lines(0, 1, 1, false, { '/* \\u{1F600} */ def X : Nothing;' })
vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end)
local first = vim.diagnostic.get(0)[1]
found.error = vim.api.nvim_buf_get_text(0, first.lnum, first.col, first.end_lnum, first.end_col, {})
io.write(vim.json.encode(found))
vim.cmd("qall!")
"""


def test_hints_and_errors(root, project, tmp_path):
    nvim = shutil.which("nvim") or pytest.skip("needs Neovim 0.11 or later")
    (setup,) = re.findall(r"```lua\n(.*?)```", (root / "docs/editor.md").read_text(), re.DOTALL)
    (tmp_path / "init.lua").write_text(setup)
    (tmp_path / "session.lua").write_text(SESSION)
    homes = {f"XDG_{each}_HOME": str(tmp_path) for each in ("CONFIG", "DATA", "STATE")}
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    command = [nvim, "--headless", "-n", "-u", tmp_path / "init.lua", "-S", tmp_path / "session.lua"]
    environment = os.environ | homes | {"PATH": path}
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, timeout=150, check=True)
    found = json.loads(done.stdout)
    assert "DOUBLE32_rr" in found["hints"]
    assert found["error"] == ["Nothing"]
