"""The built site, served by `nvisel playground` and driven in Chromium. Starting Python there is slow, so
the tests share one page. `test_bench.py` covers what needs no browser."""

import base64
import json
import re
import shutil
import subprocess
import sys
import time
import zlib

import pytest
from views.browser import Browser

pytestmark = pytest.mark.skipif(
    not (shutil.which("chromium") and shutil.which("npm")), reason="needs chromium and npm"
)
PATIENCE = 120


class Page(Browser):
    def visit(self, url):
        self.send("Page.navigate", url=url)

    def until(self, expression):
        deadline = time.monotonic() + PATIENCE
        while not self.evaluate(f"Boolean(document.getElementById('problems') && ({expression}))"):
            assert time.monotonic() < deadline, (
                expression,
                self.texts("#status, #problems"),
                self.problems(),
            )
            time.sleep(0.1)

    def shows(self, selector, text):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        self.until(f"{found}.some(e => e.textContent.includes({json.dumps(text)}))")

    def choose(self, id, value):
        self.evaluate(
            f"{{ const e = byId('{id}'); e.value = '{value}'; e.dispatchEvent(new Event('change')) }}"
        )

    def control(self, key):
        for kind in ("keyDown", "keyUp"):
            self.send("Input.dispatchKeyEvent", type=kind, key=key, modifiers=2)

    def type(self, pane, text, replacing=False):
        self.evaluate(f"document.querySelector('#{pane} .cm-content').focus()")
        self.control("a" if replacing else "End")
        # The editor scrolls to the cursor in the next frame.
        drawn = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
        self.send("Runtime.evaluate", expression=drawn, awaitPromise=True)
        self.send("Input.insertText", text=text)


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "nvisel", "playground", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def page(address, tmp_path_factory):
    page = Page(shutil.which("chromium"), tmp_path_factory.mktemp("profile"), (1366, 768))
    try:
        page.visit(address)
        yield page
        assert not page.problems()
        asked = [each["request"]["url"] for each in page.seen("Network.requestWillBeSent")]
        assert all(url.startswith((address, "data:")) for url in asked)
    finally:
        page.close()


def link(address, work):
    return f"{address}#work={base64.urlsafe_b64encode(zlib.compress(json.dumps(work).encode())).decode()}"


def test_an_edit_to_a_pattern_changes_the_ptx_and_an_error_is_at_its_line(page, address, root):
    page.visit(f"{address}#bulk_variants")
    page.shows("#why .chosen", "CP_ASYNC_BULK_G2S_SHARED32_MC_CH")
    page.shows("#output .lit", ".multicast::cluster.L2::cache_hint")
    page.shows("#tables .lit", "Select<int_nvvm_cp_async_bulk_global_to_shared_cluster")
    page.click("#tabs button", "DAG")
    page.shows("#dag .node.lit", "intrinsic_void")
    page.click("#tabs button", "Why")

    ir = "define i32 @f(i32 %a, i32 %b) {\n  %c = sub i32 %a, %b\n  ret i32 %c\n}"
    page.type("input", ir, replacing=True)
    page.shows("#output", "sub.s32")
    page.choose("file", "Integer.td")
    page.type("tables", 'let AddedComplexity = 9 in def MINE : Plain<"mine", [I32], (sub I32:$a, I32:$b)>;')
    page.shows("#output", "mine")
    page.type("tables", "\ndef BROKEN : Plane;")
    page.shows("#problems", "Plane")
    page.shows("#tables .cm-lintRange-error", "Plane")
    assert page.evaluate("document.documentElement.scrollHeight <= 768")
    kept = json.loads(page.evaluate("localStorage['nvisel / bulk_variants']"))["files"]["Integer.td"]
    assert kept.startswith((root / "td/Integer.td").read_text())


def test_a_kernel_runs_and_a_runaway_one_is_stopped(page):
    page.choose("project", "warp_sum")
    page.control("Enter")
    page.shows("#run .body code", str(sum(range(51))))
    counting = """define ptx_kernel void @spin(ptr %a, i32 %n, ptr %b) {
      br label %again
    again:
      %old = atomicrmw add ptr %b, i32 1 monotonic
      br label %again
    }"""
    page.type("input", counting, replacing=True)
    page.control("Enter")
    page.shows("#status", "Running")
    page.click("#stop")
    page.shows("#status", "Stopped")


def test_an_exercise_is_solved_and_survives_a_reload_and_a_link(page, address):
    page.choose("project", "exercise-01-first-pattern")
    page.type("tables", "def : Pat<(and i32:$a, (not i32:$b)), (ANDN $b, $a)>;")
    page.click("#act")
    page.shows("#mark", "and must be")
    page.type("tables", "def : Pat<(and i32:$x, (not i32:$y)), (ANDN $x, $y)>;", replacing=True)
    page.click("#act")
    page.shows("#mark .passed", "tested on edge and random values, not proved")
    page.click("#share")
    page.until("location.hash.startsWith('#work=')")
    shared = page.evaluate("location.href")

    page.type("tables", "// after the link")
    page.evaluate("window.isOld = true")
    page.send("Page.reload")
    page.until("!window.isOld")
    page.shows("#tables", "(ANDN $x, $y)>;// after the link")
    page.visit(shared)
    page.shows("#project option:checked", "Link 1")
    page.shows("#output", "lop3.b32")
    assert "after the link" not in page.texts("#tables .cm-content")[0]
    page.choose("project", "exercise-01-first-pattern")
    page.shows("#tables", "after the link")


def test_text_from_a_link_stays_text_and_a_damaged_link_is_named(page, address):
    markup = "<img src=x onerror=alert(1)>"
    ir = f'define void @f() {{\n  call void @"llvm.nvvm.{markup}"()\n  ret void\n}}'
    page.visit(link(address, {"ir": ir, "flags": ["odd"], "files": {"../x.py": "", "Integer.td": 1}}))
    page.shows("#problems", markup)
    assert not page.evaluate("document.querySelector('img[src=x]')")
    page.visit(link(address, {"ir": ir})[:-9])
    page.shows("#problems", "cut short or damaged")
