"""Keep a challenge open through an edit that leaves the sentence it disputes."""

import re
from itertools import takewhile
from operator import eq

from knowledge.models import Review
from knowledge.pages.revisions import NewBlock

SENTENCE = re.compile(r"\s*\S.*?(?:[.!?](?=\s)|$)\s*", re.MULTILINE)  # or line; with the white space after it


def reopen_challenges(challenges: list[Review], before: list[NewBlock], after: list[NewBlock]) -> None:
    """Reopen those that publishing closed, each with its suggestion made to the new text.

    `challenges` were read while they were open.
    """
    was = {block.public_id: block.text for block in before}
    edited = [block for block in after if block.is_pinned and was.get(block.public_id) != block.text]
    for review in challenges:
        old = was.get(review.block_id, "")
        if any((block.public_id, block.text) == (review.block_id, old) for block in after):
            continue
        # The sentence may have moved to a paragraph of its own.
        for block in sorted(edited, key=lambda block: block.public_id != review.block_id):
            if (suggestion := _reapply_suggestion(old, review.note, block.text)) is not None:
                review.block_id, review.note = block.public_id, suggestion
                review.save()
                break


def _reapply_suggestion(old: str, suggested: str, new: str) -> str | None:
    """Make the change from `old` to `suggested` in `new`. None if `new` lacks what it changes."""
    pieces, offered = SENTENCE.findall(new), SENTENCE.findall(suggested)
    was, wanted, now = (
        [sentence.strip() for sentence in sentences] for sentences in (SENTENCE.findall(old), offered, pieces)
    )
    head = _common_prefix_length(was, wanted)
    tail = _common_prefix_length(was[head:][::-1], wanted[head:][::-1])
    disputed, words = was[head : len(was) - tail], "".join(offered[head : len(offered) - tail]).rstrip()
    for start in range(len(now)) if disputed else []:
        end = start + len(disputed)
        if now[start:end] == disputed:
            gap = pieces[end - 1][len(pieces[end - 1].rstrip()) :]
            return "".join([*pieces[:start], words and words + gap, *pieces[end:]]).rstrip()
    return None


def _common_prefix_length(ours: list[str], theirs: list[str]) -> int:
    return sum(takewhile(bool, map(eq, ours, theirs)))
