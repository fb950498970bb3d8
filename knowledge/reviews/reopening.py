"""Keep a challenge open through an edit that leaves the sentence it disputes."""

import re
from itertools import takewhile
from operator import eq

from knowledge.models import Review
from knowledge.pages.revisions import NewBlock

SENTENCE = re.compile(r"\s*\S.*?(?:[.!?](?=\s)|$)\s*", re.MULTILINE)  # or line; with the white space after it


def reopen_challenges(challenges: list[Review], before: list[NewBlock], after: list[NewBlock]) -> None:
    """Reopen the challenges that publishing closed, each with its suggestion made to the new text.

    `challenges` were read while they were open.
    """
    old_texts = {block.public_id: block.text for block in before}
    edited = [block for block in after if block.is_pinned and old_texts.get(block.public_id) != block.text]
    for review in challenges:
        old = old_texts.get(review.block_id, "")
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
    pieces, suggested_pieces = SENTENCE.findall(new), SENTENCE.findall(suggested)
    old_sentences, suggested_sentences, new_sentences = (
        [sentence.strip() for sentence in sentences]
        for sentences in (SENTENCE.findall(old), suggested_pieces, pieces)
    )
    head = _common_prefix_length(old_sentences, suggested_sentences)
    tail = _common_prefix_length(old_sentences[head:][::-1], suggested_sentences[head:][::-1])
    disputed = old_sentences[head : len(old_sentences) - tail]
    replacement = "".join(suggested_pieces[head : len(suggested_pieces) - tail]).rstrip()
    for start in range(len(new_sentences)) if disputed else []:
        end = start + len(disputed)
        if new_sentences[start:end] == disputed:
            gap = pieces[end - 1][len(pieces[end - 1].rstrip()) :]
            return "".join([*pieces[:start], replacement and replacement + gap, *pieces[end:]]).rstrip()
    return None


def _common_prefix_length(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(eq, one, other)))
