"""The manual's links, in the repository and as installed."""

import re

import pytest

from harness import PREFIX, SOURCE

INSTALLED = PREFIX / "share/doc/usagelog"


def prose(page):
    return re.sub(r"^ *```.*?```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """The file and the anchor of each link that stays within the manual."""
    return [((page.parent / name).resolve() if name else page, anchor)
            for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page).lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("readme, folder", [(SOURCE / "README.md", SOURCE / "docs"),
                                            (INSTALLED / "README.md", INSTALLED)],
                         ids=["repository", "installed"])
def test_every_link_resolves_and_the_readme_lists_every_page(readme, folder):
    # List the pages in the source, since the prefix may still have some from an earlier install.
    pages = {(folder / page.name).resolve() for page in SOURCE.glob("docs/*.md")}
    assert {target for target, _ in links(readme) if target.suffix == ".md"} == pages
    assert [f"{page.name} links to {target.name}#{anchor}"
            for page in [readme, *pages] for target, anchor in links(page)
            if not target.is_file() or anchor and anchor not in anchors(target)] == []
