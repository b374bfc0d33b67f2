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
