"""Reads the fenced blocks, headings and links of the repository's Markdown pages."""

import re
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    # The prose between the previous block and this one.
    introduction: str


def blocks(page: Path) -> list[Block]:
    parts = FENCE.split(page.read_text())
    return [Block(parts[at + 1], parts[at + 2], parts[at]) for at in range(0, len(parts) - 1, 3)]


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text())


def links(page: Path) -> list[str]:
    """Returns the target of each link and image that is not inside code."""
    return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"(`+).+?\1", "", prose(page)))


def anchors(page: Path) -> set[str]:
    """Returns the anchor that GitHub gives each heading."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
