"""The examples in the docs run, and their links lead somewhere."""

import re
from pathlib import Path

import matplotlib
import pytest

ROOT = Path(__file__).parents[2]
PAGES = {str(path.relative_to(ROOT)): path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]}
EXAMPLES = {
    name: blocks
    for name, path in sorted(PAGES.items())
    if (blocks := re.findall(r"^```python\n(.*?)^```", path.read_text(encoding="utf-8"), re.M | re.S))
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run(page, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in EXAMPLES[page]:
        exec(compile(block, page, "exec"), namespace)
    assert "osv" in namespace


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)", PAGES[page].read_text(encoding="utf-8"))
    assert not [link for link in links if not (PAGES[page].parent / link).exists()]
