import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def links(page):
    found = re.findall(r"\]\(([^):]+)\)", page.read_text(encoding="utf-8"))
    parts = (link.partition("#") for link in found)
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in parts]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    broken = [(f, a) for f, a in links(page) if not f.exists() or (a and a not in anchors(f))]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links(PAGES[0])}
