"""The manual's examples, run as they are written."""

import os
import re
import sys

import pytest
from commands import BIN, ROOT, call, copy_project
from polysweep.results.model_file import load, to_dict

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(kind for kind, _ in blocks(page))],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_examples(page, tmp_path):
    """`text` is part of what the commands before it print; a file names itself in a comment."""
    copy_project(tmp_path)
    path, printed = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}, ""
    for kind, text in blocks(page):
        if kind == "sh":
            printed = call("sh", "-ec", text, cwd=tmp_path, env=path)
        elif kind == "text":
            assert text.strip() in printed
        elif kind in ("yaml", "snakemake"):
            (tmp_path / text.split()[1]).write_text(text, "utf-8")
    program = "\n".join(text for kind, text in blocks(page) if kind == "python")
    call(sys.executable, "-W", "error", "-c", program, cwd=tmp_path)


def test_links_lead_somewhere():
    for page in PAGES:
        text = re.sub(r"(?s)(`+).*?\1", "", page.read_text("utf-8"))  # Code holds no links.
        for target, anchor in re.findall(r'(?:\]\(|src=")([^)"#]+)#?([^)"]*)', text):
            assert (page.parent / target).is_file(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.M)
                words = [re.sub(r"[^\w -]", "", heading.lower()) for heading in headings]
                assert anchor in [each.replace(" ", "-") for each in words], (page, anchor)


def test_the_readme_shows_the_built_table():
    table = (ROOT / "results/book/tables/table_1_1.md").read_text("utf-8")
    assert table in PAGES[0].read_text("utf-8")


def test_every_key_of_a_model_is_documented():
    manual = (ROOT / "docs/model-file.md").read_text("utf-8")
    assert [key for key in to_dict(load(ROOT / "results/book")) if f"`{key}`" not in manual] == []
