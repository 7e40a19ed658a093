"""The project's own lit suite passes, and selects every pattern of the built-in target."""

import re


def test_the_suite_passes_and_selects_every_pattern(nvisel, root):
    result = nvisel("lit", root / "tests" / "lit", "-v", "--fail-under", "100")
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"100\.0% +(\d{4}) of \1 +all", result.stdout)


def test_the_launches_pass_on_the_cpu_and_on_a_gpu_if_there_is_one(nvisel, root):
    result = nvisel("lit", root / "tests" / "gpu", "-v")
    assert result.returncode == 0, result.stdout + result.stderr
    assert re.search(r"Passed *: +(9|10) ", result.stdout)
