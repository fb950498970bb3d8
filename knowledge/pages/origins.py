"""Find the blocks from which an edit took its words, as when a paragraph is split or two are joined."""

import re
from dataclasses import replace

from knowledge.pages.revisions import NewBlock
from memory.index import among
from memory.models import Memory
from memory.models.memories import QUOTE
from memory.text.rendering import is_heading
from memory.text.segments import plain_text
from memory.text.terms import terms_of

SHARED_RUN_WORDS = 4  # words in a row that show a common origin
MIN_SHARE_QUOTED = 0.6  # of a sentence's terms, that one quote must have to be known as its source
SENTENCE_END = re.compile(r"(?<=[.!?;])\s")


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
    inherited = (cite for origin in origins for cite in cites_still_used(block.text, origin))
    cites = dict.fromkeys([*block.cites, *inherited])
    erased = dict.fromkeys(tuple(tags) for source in (block, *origins) for tags in source.erased_tags)
    return replace(block, cites=list(cites), erased_tags=[list(tags) for tags in erased])


def cites_still_used(text: str, origin: NewBlock) -> list[tuple[int, int | None]]:
    """A block's citations, less those of the sentences that a new text of it has plainly dropped.

    Erasure finds a text by its citations. So all stay if it has a sentence that may reword any of them.
    """
    facts = Memory.objects.filter(among([fact for fact, _ in origin.cites])).annotate(words=QUOTE)
    quotes = {key: set(terms_of(plain_text(words or ""))) for key, words in facts.values_list("pk", "words")}
    shown = set(terms_of(plain_text(origin.text)))
    dropped = {key for key, terms in quotes.items() if terms and terms <= shown}
    for sentence in SENTENCE_END.split(plain_text(text)):
        terms = set(terms_of(sentence))
        nearest = max((terms & own for own in quotes.values()), key=len, default=set[str]())
        if len(nearest) < MIN_SHARE_QUOTED * len(terms):
            return origin.cites
        dropped -= {key for key, own in quotes.items() if terms and (nearest <= own or own & terms - nearest)}
    return [cite for cite in origin.cites if cite[0] not in dropped]


def _words_and_runs(text: str) -> tuple[str, set[tuple[str, ...]]]:
    """The text's words, each between spaces, and every run of `SHARED_RUN_WORDS` of them."""
    words = re.findall(r"\w+", text.casefold())
    runs = {tuple(words[at : at + SHARED_RUN_WORDS]) for at in range(len(words) - SHARED_RUN_WORDS + 1)}
    return f" {' '.join(words)} ", runs
