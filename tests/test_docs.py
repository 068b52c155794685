"""The manual's commands and queries run, its links lead somewhere, and its reference is current."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from earwitness.api import connect

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def short_name(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def blocks(page):
    """A page's runnable blocks. Those marked `console`, `text` or `toml` are for reading."""
    return re.findall(
        r"^```(sh|graphql|sql|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S
    )


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=short_name)
def test_a_pages_blocks_run_in_order_after_the_demo(page, demo_store, tmp_path, monkeypatch):
    shutil.copytree(demo_store.folder.parent, tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EARWITNESS_STORE", raising=False)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, code in blocks(page):
        if language == "sh":
            if export := re.fullmatch(r"export (\w+)=(\S+)\n", code):  # it holds for the later blocks
                monkeypatch.setenv(*export.groups())
            done = subprocess.run(
                ["bash", "-euo", "pipefail", "-c", code], capture_output=True, text=True, timeout=600
            )
            assert done.returncode == 0, f"{code}\n{done.stderr}"
        elif language == "graphql":
            assert connect().graphql(code).get("errors") is None, code
        elif language == "sql":
            assert connect().sql(code).width, code
        else:
            exec(code, names)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=short_name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_generated_reference_is_current():
    pages = runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run `python docs/generate.py`"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT).as_posix()})" not in readme] == []
