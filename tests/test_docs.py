import re
from pathlib import Path

from scripts.config_reference import reference

ROOT = Path(__file__).parents[1]


def test_the_config_reference_is_up_to_date():
    assert (ROOT / "docs/config.md").read_text(encoding="utf-8").strip() == reference().strip(), (
        "run `make docs`"
    )


def anchors_of(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    headings = re.findall(r"(?m)^#+ (.+)", prose)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_page_and_a_heading_that_exist():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name} links to {path}#{anchor}")
    assert broken == []


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text(encoding="utf-8")
    pages = {page.relative_to(ROOT / "docs").as_posix() for page in ROOT.glob("docs/**/*.md")}
    assert {page for page in pages if f"({page})" not in index} == {"README.md"}


def test_every_file_that_the_architecture_names_exists():
    for path in re.findall(
        r"`((?:agents|bot|dayshift_guest|tests)/[\w/.]*)`", (ROOT / "docs/architecture.md").read_text("utf-8")
    ):
        assert (ROOT / path).exists(), path
