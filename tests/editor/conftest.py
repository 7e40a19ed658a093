"""A copy of the built-in target with a family of its own, and an editor that talks to the real server."""

import asyncio
import shutil
import sys

import pytest
import pytest_lsp
from lsprotocol import types as lsp

FAMILY = """\
// Doubles a register, in two widths. 😀
def int_nvvm_twice : Intrinsic<[llvm_i32_ty], [llvm_i32_ty], [IntrNoMem]>;

multiclass Twice<string mnemonic, RegisterClass class_> {
  def _rr : Instruction<(outs class_:$d), (ins class_:$a), mnemonic # " $d, $a, $a;">, Requires<[hasSM<90>]>;
}

defm DOUBLE32 : Twice<"add.s32", B32>;
defm DOUBLE64 : Twice<"add.s64", B64>;

foreach width = [32] in
  def : Pat<(int_nvvm_twice i32:$a), (!cast<Instruction>("DOUBLE" # width # "_rr") $a)>,
        Requires<[hasSM<90>]>;

/* 😀 */ def : Pat<(shl i64:$a, (i32 1)), (DOUBLE64_rr $a)>, Requires<[hasSM<90>]>;
"""

PROGRAM = """\
; RUN: llc < %s -mtriple=nvptx64 \\
; RUN:   -mcpu=sm_90 | FileCheck %s
define i32 @f(i32 %a) {
  %b = call i32 @llvm.nvvm.twice(i32 %a)
  %c = mul i32 %b, 77
  ret i32 %c
}
"""


class File:
    def __init__(self, client, path):
        self.client, self.path, self.text, self.version = client, path, path.read_text(), 1
        self.id = lsp.TextDocumentIdentifier(path.as_uri())
        client.text_document_did_open(
            lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(self.id.uri, path.suffix, 1, self.text))
        )

    def position(self, marked):
        """Of the `|` in some text of the file, in UTF-16 units."""
        before = self.text[: self.text.index(marked.replace("|", "")) + marked.find("|") * ("|" in marked)]
        return lsp.Position(before.count("\n"), len(before.rpartition("\n")[2].encode("utf-16-le")) // 2)

    def replace(self, old, new):
        change = lsp.TextDocumentContentChangePartial(
            lsp.Range(self.position(old), self.position(old + "|")), new
        )
        self.text, self.version = self.text.replace(old, new, 1), self.version + 1
        document = lsp.VersionedTextDocumentIdentifier(self.version, self.id.uri)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    async def hover(self, marked):
        found = await self.client.text_document_hover_async(lsp.HoverParams(self.id, self.position(marked)))
        return found.contents.value if found else ""

    async def definition(self, marked):
        params = lsp.DefinitionParams(self.id, self.position(marked))
        return list(map(place, await self.client.text_document_definition_async(params) or ()))

    async def references(self, marked):
        params = lsp.ReferenceParams(lsp.ReferenceContext(False), self.id, self.position(marked))
        return sorted(map(place, await self.client.text_document_references_async(params) or ()))

    async def completions(self, marked):
        params = lsp.CompletionParams(self.id, self.position(marked))
        return [each.label for each in (await self.client.text_document_completion_async(params)).items]

    async def hints(self):
        params = lsp.InlayHintParams(self.id, lsp.Range(lsp.Position(0, 0), lsp.Position(10**6, 0)))
        found = await self.client.text_document_inlay_hint_async(params)
        return {each.position.line + 1: each.label for each in found or ()}

    async def diagnostics(self, is_wanted):
        """Wait for a list of (line, message) that passes a test."""
        found = None
        for _ in range(800):
            if (published := self.client.diagnostics.get(self.id.uri)) is not None:
                found = [(each.range.start.line + 1, each.message) for each in published]
                if is_wanted(found):
                    return found
            await asyncio.sleep(0.05)
        raise AssertionError(found)


def place(location):
    return location.uri.rpartition("/")[2], location.range.start.line + 1, location.range.start.character


@pytest.fixture(scope="module")
def project(tmp_path_factory, root):
    top = tmp_path_factory.mktemp("editor")
    shutil.copytree(root / "td", top / "td")
    with (top / "td/NVPTX.td").open("a") as main:
        main.write('include "Twice.td"\n')
    (top / "td/Twice.td").write_text(FAMILY)
    (top / "tests").mkdir()
    (top / "tests/twice.ll").write_text(PROGRAM)
    return top


@pytest_lsp.fixture(
    scope="module",
    loop_scope="module",
    config=pytest_lsp.ClientServerConfig([sys.executable, "-m", "nvisel", "lsp"]),
)
async def client(lsp_client: pytest_lsp.LanguageClient, project):
    lsp_client.refreshes = []
    lsp_client.feature(lsp.WORKSPACE_INLAY_HINT_REFRESH)(lambda params: lsp_client.refreshes.append(params))
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    capabilities.workspace.inlay_hint = lsp.InlayHintWorkspaceClientCapabilities(refresh_support=True)
    await lsp_client.initialize_session(lsp.InitializeParams(capabilities))
    File(lsp_client, project / "td/NVPTX.td")  # So the description stays loaded from test to test.
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def opened(client, project):
    files = []
    yield lambda name: files.append(File(client, project / name)) or files[-1]
    for each in files:
        client.text_document_did_close(lsp.DidCloseTextDocumentParams(each.id))
