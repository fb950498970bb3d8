"""Find the blocks from which an edit took its words, as when a paragraph is split or two are joined."""

import re
from dataclasses import replace

from knowledge.pages.revisions import NewBlock
from memory.text.rendering import is_heading

SHARED_RUN_WORDS = 4  # words in a row that show a common origin


class OriginFinder:
    """Holds a page's blocks as they were before an edit."""

    def __init__(self, before: list[NewBlock], intact_ids: set[str]) -> None:
        """`intact_ids` has the ids of the blocks that the edit left as they were."""
        self.intact_ids, self.blocks = intact_ids, [(block, *_words_and_runs(block.text)) for block in before]

    def origins_of(self, text: str) -> list[NewBlock]:
        """The blocks that this text copies whole, and the changed ones that it has a part of."""
        words, runs = _words_and_runs(text)
        return [
            block
            for block, block_words, block_runs in self.blocks
            if (is_heading(text) or not is_heading(block.text))
            and (
                block_words in words
                or (
                    block.public_id not in self.intact_ids
                    and (words in block_words or not runs.isdisjoint(block_runs))
                )
            )
        ]


def inherit_citations(block: NewBlock, origins: list[NewBlock]) -> NewBlock:
    """Give a block the citations and erased tags of the blocks that its words came from."""
    cites = dict.fromkeys(cite for source in (block, *origins) for cite in source.cites)
    erased = dict.fromkeys(tuple(tags) for source in (block, *origins) for tags in source.erased_tags)
    return replace(block, cites=list(cites), erased_tags=[list(tags) for tags in erased])


def _words_and_runs(text: str) -> tuple[str, set[tuple[str, ...]]]:
    """The text's words, each between spaces, and every run of `SHARED_RUN_WORDS` of them."""
    words = re.findall(r"\w+", text.casefold())
    runs = {tuple(words[at : at + SHARED_RUN_WORDS]) for at in range(len(words) - SHARED_RUN_WORDS + 1)}
    return f" {' '.join(words)} ", runs
