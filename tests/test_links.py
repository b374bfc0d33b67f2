"""The pages of the repository lead to one another."""

import subprocess
from pathlib import Path

from conftest import ROOT
from markdown import anchors, links

INDEX = ROOT / "docs" / "README.md"


def pages() -> list[Path]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return [ROOT / name for name in names if (ROOT / name).exists()]


def resolves(page: Path, link: str) -> bool:
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_and_anchor_resolves() -> None:
    found = [(page, link) for page in pages() for link in links(page) if "://" not in link]

    broken = [
        f"{page.relative_to(ROOT)}: {link}" for page, link in found if not resolves(page, link)
    ]

    assert (INDEX, "tutorial.md") in found
    assert broken == []


def test_a_missing_page_or_heading_does_not_resolve() -> None:
    assert resolves(INDEX, "concepts.md#glossary")
    assert not resolves(INDEX, "concepts.md#no-such-heading")
    assert not resolves(INDEX, "no-such-page.md")


def test_the_index_lists_every_page() -> None:
    listed = {(INDEX.parent / link).resolve() for link in links(INDEX)}

    unlisted = {page.resolve() for page in INDEX.parent.rglob("*.md") if page != INDEX} - listed

    assert unlisted == set()
