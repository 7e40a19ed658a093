"""The page, in a real browser."""

import re
import shutil
from itertools import pairwise

import pytest
from views.browser import Browser

NAMES = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = next(filter(None, map(shutil.which, NAMES)), None) or pytest.skip("needs Chromium")
    started = Browser(program, tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def visit(browser, dag, tmp_path):
    """Open a file's page. By the end of the test it must have asked for nothing else, and raised nothing."""
    path = tmp_path / "page.html"

    def open_page(*arguments, status=0):
        assert dag(*arguments, "-o", path)[0] == status
        browser.open(path)
        return browser

    yield open_page
    if path.exists():  # A test that skips opens none.
        assert browser.problems() == []
        requests = [each["request"]["url"] for each in browser.seen("Network.requestWillBeSent")]
        assert requests == [path.as_uri()]


def lit(page):
    return {
        "ir": page.texts("#ir .lit .number"),
        "before": page.texts("#before .node:is(.lit, .covered) .title"),
        "after": page.texts("#after .node.lit .title"),
        "ptx": page.texts("#ptx .lit"),
    }


def test_it_opens_on_the_intrinsic_and_says_why(visit, sources):
    page = visit(sources["copy"])
    shown = lit(page)
    assert shown["ir"] == ["3", "4", "5", "6"]
    assert shown["before"] == ["add", "cp.async.bulk.global.to.shared.cluster"]
    assert shown["after"] == ["CP_ASYNC_BULK_G2S_MC"]
    assert [line.split()[0].endswith(".multicast::cluster") for line in shown["ptx"]] == [True]
    assert page.texts(".binding") == ["$dst", "$mbar", "$src", "$size", "$mask"]
    assert page.texts(".candidate.chosen code") == ["CP_ASYNC_BULK_G2S_MC"]
    assert page.texts(".candidate.rejected .why").count("MultiCast is on, not off") == 1
    assert "BulkCopy.td:" in page.texts(".definition .caption")[0]
    assert "def : Select<int_nvvm_cp_async_bulk_global_to_shared_cluster," in page.texts(".definition .text")

    page.click(".candidate", "G2S_SHARED32_MC_CH")
    assert page.texts(".definition .caption")[0].startswith(
        "The pattern for CP_ASYNC_BULK_G2S_SHARED32_MC_CH"
    )
    page.click("#before .operand", "512")
    assert lit(page)["ptx"] == ["mov.b32 %r1, 512;"]


@pytest.mark.parametrize("checkout", [False, True])
def test_a_click_in_any_pane_lights_the_others(visit, sources, request, checkout):
    description = ["--llvm", request.getfixturevalue("llvm_tree")] if checkout else []
    page = visit(sources["copy"], "--function=mad", *description)
    for place in [
        ("#ir .line", "%sum = add"),
        ("#ir .line", "%product = mul"),
        ("#before .title", "mul"),
        ("#after .title", "MAD32rri"),
        ("#ptx .line", "mad.lo"),
    ]:
        page.click("#ir .line", "entry:")
        assert not any(lit(page).values())
        page.click(*place)
        assert lit(page) == {
            "ir": ["12", "13"],
            "before": ["mul", "add"],
            "after": ["MAD32rri"],
            "ptx": ["mad.lo.s32 %r3, %r1, %r2, 7;"],
        }
    assert "fits, but its complexity, 6, is lower" in page.texts(".outranked .why")


def test_stepping_goes_from_the_root_to_the_operands(visit, sources):
    page = visit(sources["copy"], "--function=mad")
    page.click("#first")
    steps = []
    for _ in range(6):
        steps.append((lit(page)["before"][-1], len(page.texts("#after .node.pending"))))
        page.press("ArrowRight")
    assert steps == [
        ("NVPTXISD::RET_GLUE", 5),
        ("store", 4),
        ("srl", 3),
        ("add", 2),
        ("load", 1),
        ("load", 0),
    ]
    assert page.texts("#step") == ["step 6 of 6"]
    page.click("#previous")
    page.press("ArrowLeft", "ArrowLeft")
    assert lit(page)["before"] == ["srl"]
    page.click("#stages button", "built")
    assert page.texts("#before .node.kin .title") == ["udiv"]


def test_clicks_and_steps_cross_blocks(visit, sources):
    page = visit(sources["loop"])

    def block():
        return page.evaluate("document.getElementById('block').value")

    page.click("#ptx .line", "ld.volatile")
    assert (block(), lit(page)["ir"]) == ("%bb.1 (loop)", ["10"])
    page.press("End", "ArrowRight")
    assert (block(), lit(page)["ptx"]) == ("%bb.2 (exit)", ["ret;"])
    assert page.texts("#before .wire.glue")
    page.press("[", "[")
    assert block() == "%bb.0 (entry)"
    page.click("#ir .line", "fadd")
    assert (block(), lit(page)["before"]) == ("%bb.1 (loop)", ["fadd"])
    page.click("#before .title", "TokenFactor")
    assert "It joins chains" in page.texts("#card")[0]


def test_dragging_pans_and_keys_zoom(visit, sources):
    page = visit(sources["copy"], "--function=mad")
    page.click("#ir .line", "entry:")
    x, y = page.centre("#before .title", "srl")
    page.drag((x, y), (x + 40, y - 30))
    assert page.centre("#before .title", "srl") == pytest.approx([x + 40, y - 30], abs=1)
    assert not lit(page)["before"]

    def distance():
        return page.centre("#before .title", "srl")[1] - page.centre("#before .title", "mul")[1]

    was = distance()
    page.press("+")
    assert distance() == pytest.approx(was * 1.25, abs=1)
    page.press("0")
    assert page.centre("#before .title", "srl") == pytest.approx([x, y], abs=1)


def resize(page, width, height):
    page.send(
        "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False
    )
    page.evaluate("dispatchEvent(new Event('resize'))")


@pytest.fixture
def laptop(browser):
    resize(browser, 1366, 768)
    yield
    resize(browser, 1600, 1000)


def boxes(page, selector):
    return page.evaluate(
        f"[...document.querySelectorAll({selector!r})].map(e => e.getBoundingClientRect().toJSON())"
    )


def walk(page, pane, shown):
    """What `shown` selects at each stop of the Down key, from the pane's first item to its last."""
    page.evaluate(f"document.querySelector({pane!r}).focus()")
    count = len(page.texts(f"{pane} :is(.linked, .candidate)"))
    page.press(*["ArrowUp"] * count)
    stops = []
    for _ in range(count):
        stops += page.texts(shown)[:1]
        page.press("ArrowDown")
    return stops


def test_a_folded_line_lights_the_instruction_that_does_its_work(visit, sources):
    page = visit(sources["folds"], "--function=fused")
    for place in [("#ir .line", "fmul"), ("#ir .line", "fadd"), ("#ptx .line", "fma.rn")]:
        page.click(*place)
        assert (lit(page)["ir"], lit(page)["before"]) == (["2", "3"], ["fma"])


def test_casts_light_their_instructions(visit, sources):
    page = visit(sources["folds"], "--function=wide")
    page.click("#ir .line", "zext")
    assert lit(page)["ptx"][0].startswith("mul.wide.u32")
    page.click("#ptx .line", "cvta.shared")
    assert lit(page)["ir"] == ["8"]


def test_the_keyboard_reaches_everything(visit, sources):
    page = visit(sources["folds"], "--function=jumps", "--block=entry")
    for pane in ("#before", "#after"):
        titles = walk(page, f"{pane} .body", f"{pane} .cursor .title")
        assert titles == page.texts(f"{pane} .title")
        assert {"inlineasm", "CopyToReg"} <= set(titles)
    assert walk(page, "#ir .body", "#ir .cursor") == page.texts("#ir .linked")
    assert walk(page, "#ptx .body", "#ptx .cursor.lit") == page.texts("#ptx .linked")
    page.press("Home")
    assert lit(page)["before"] == page.texts("#before .title")[-1:]
    page.click("#ir .line", "= add")
    assert walk(page, ".candidates", ".shown code") == page.texts(".candidate code")


def test_the_guide_keeps_the_place(visit, sources):
    page = visit(sources["copy"], "--function=mad")
    page.press("Home", "ArrowRight", "ArrowRight")
    card = page.texts("#card")
    page.press("Escape")
    assert (page.texts("#card h2")[0], lit(page)["before"]) == ("What you see", ["srl"])
    page.press("Escape")
    assert page.texts("#card") == card
    page.press("Escape", "ArrowRight")
    assert page.texts("#step") == ["step 4 of 6"]


def test_the_zoom_outlasts_a_change_of_stage_or_window(visit, sources):
    page = visit(sources["copy"], "--function=mad")
    page.press("+", "+")
    scale = "document.querySelector('#before .scene').style.transform.match(/scale.*/)[0]"
    zoomed = page.evaluate(scale)
    page.click("#stages button", "built")
    assert page.evaluate(scale) == zoomed
    resize(page, 1600, 1000)
    assert page.evaluate(scale) == zoomed


def test_a_jump_lights_its_branch(visit, sources):
    page = visit(sources["folds"], "--function=jumps")
    page.click("#ptx .line", "bra.uni")
    assert lit(page)["ptx"][0].startswith("bra.uni")
    assert page.texts("#ir .lit .keyword") == ["br"]


def test_lines_that_are_hidden_or_never_compiled_say_so(visit, sources, tmp_path):
    page = visit(sources["loop"], "--block=exit")
    page.click("#ir .line", "fadd")
    assert "block is not on the page" in page.texts("#card")[0]
    body = "call void @llvm.nvvm.nothing()\n  store i32 1, ptr %p\n  ret void"
    (tmp_path / "f.ll").write_text(f"define void @f(ptr %p) {{\n  {body}\n}}\n")
    page = visit(tmp_path / "f.ll", status=1)
    page.click("#ir .line", "store")
    assert "The function failed before" in page.texts("#card")[0]


def test_nothing_is_covered_or_cut_on_a_laptop(laptop, visit, root):
    page = visit(root / "examples" / "bulk_copy.ll")
    names = sorted(boxes(page, ".binding"), key=lambda box: (box["top"], box["left"]))
    assert len(names) >= 4
    assert all(a["right"] <= b["left"] for a, b in pairwise(names) if a["top"] == b["top"])
    assert boxes(page, "#before svg")[0]["bottom"] <= boxes(page, "#before .controls")[0]["top"]
    page.evaluate("document.querySelector('#card h2 small').append('_SHARED32_MC_CH'.repeat(3))")
    assert page.evaluate("(e => e.scrollWidth <= e.clientWidth)(document.querySelector('#card h2 small'))")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_line_numbers_have_the_contrast_that_wcag_asks(visit, sources, scheme):
    page = visit(sources["copy"])
    features = {"prefers-color-scheme": scheme, "prefers-reduced-motion": "reduce"}
    page.send("Emulation.setEmulatedMedia", features=[{"name": k, "value": v} for k, v in features.items()])

    def luminance(selector, style):
        colour = page.evaluate(f"getComputedStyle(document.querySelector({selector!r})).{style}")
        linear = [((int(each) / 255 + 0.055) / 1.055) ** 2.4 for each in re.findall(r"\d+", colour)]
        return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    for number, ground in [("#ir .number", "body"), ("#ir .lit .number", "#ir .lit")]:
        dark, light = sorted([luminance(number, "color"), luminance(ground, "backgroundColor")])
        assert (light + 0.05) / (dark + 0.05) >= 4.5


def test_a_failure_shows_its_dag_and_its_error(visit, sources):
    page = visit(sources["copy"], "-mcpu=sm_80", status=1)
    assert page.texts("#function option") == ["@copy (fails)", "@mad"]
    assert page.texts("#before .node.failed .title") == ["cp.async.bulk.global.to.shared.cluster"]
    assert "try -mcpu=sm_90" in page.texts("#after")[0]
    assert page.texts(".candidate.shown code") == ["CP_ASYNC_BULK_G2S_MC"]


def test_a_failure_before_any_dag(visit, tmp_path):
    (tmp_path / "f.ll").write_text("define void @f() {\n  call void @llvm.nvvm.nothing()\n  ret void\n}\n")
    page = visit(tmp_path / "f.ll", status=1)
    page.press("ArrowRight", "End", "]", "0")
    page.click("#ir .line", "ret void")
    assert page.texts("#ir .failed .number") == ["2"]
    assert "no such intrinsic: llvm.nvvm.nothing" in page.texts("#after")[0]


def test_a_failure_outside_the_blocks_shown(visit, tmp_path):
    call = "call void @llvm.nvvm.cp.async.bulk.commit.group()"
    body = f"entry:\n  br i1 %c, label %bad, label %end\nbad:\n  {call}\n  br label %end\nend:\n  ret void"
    (tmp_path / "f.ll").write_text(f"define void @f(i1 %c) {{\n{body}\n}}\n")
    page = visit(tmp_path / "f.ll", "-mcpu=sm_80", "--block=entry", status=1)
    assert "CBranch" in page.texts("#after .title")
    assert "cannot select llvm.nvvm.cp.async.bulk.commit.group" in page.texts("#ptx .problem")[0]


def test_a_big_block_is_listed_and_still_linked(visit, tmp_path):
    body = "".join(f"  %v{at + 1} = udiv i32 %v{at}, %by\n" for at in range(410))
    (tmp_path / "f.ll").write_text(f"define i32 @f(i32 %v0, i32 %by) {{\n{body}  ret i32 %v410\n}}\n")
    page = visit(tmp_path / "f.ll", "-O0")
    assert "nodes are too many to draw" in page.texts("#before .caption")[0]
    page.click("#ir .line", "%v300 =")
    assert "udiv" in page.texts("#before .lit")[0]
    assert page.texts("#ptx .lit")[0].startswith("div.u32")


def test_names_stay_text(visit, sources):
    page = visit(sources["hostile"])
    page.click("#ir .line", "= add")
    assert page.evaluate("[document.scripts.length, document.querySelectorAll('img, #panes b').length]") == [
        2,
        0,
    ]
    assert "; </script><script>alert(1)</script> $style <b>bold</b>" in page.texts("#ir .text")
    assert page.texts("#block option") == [r"%bb.0 (<!--<script>\x1b[2J\n\udcff ]]>)"]
    assert "$a = %r1 (%</script><img>)" in page.texts(".chip")
