"""Take erased words out of the questions that wait for a curator.

A question cites nothing, so this alone in erasure goes by the words. One that only asks about the same
subject stays as it is.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from banks.lock import needs_lock
from banks.models import Bank
from knowledge.models import Question
from memory.index import among
from memory.models import Fact, Memory, Posting
from memory.text.layout import Layout
from memory.text.segments import MASK
from memory.text.terms import name_and_number_terms, terms_of

MIN_REPEATED_SHARE = 0.75  # of a fact's terms: a text with as many says it again
MIN_CODE_LENGTH = 4
WORD = re.compile(r"\w+(?:[./@-]\w+)*")


@needs_lock
def redact_questions(bank: Bank, erased: Sequence[int], only_reworded: bool = False, **_: Any) -> None:
    if only_reworded or not (questions := list(Question.objects.filter(bank=bank))):
        return
    words = ErasedWords(bank, erased)
    for question in questions:
        texts = [words.masked_in(text, question.tags) for text in (question.text, question.note)]
        if texts != [question.text, question.note]:
            question.text, question.note = texts
            if terms_of(question.text):
                question.save(update_fields=["text", "note"])
            else:
                question.delete()


class ErasedWords:
    def __init__(self, bank: Bank, erased: Sequence[int]) -> None:
        self.bank, self.erased = bank, erased
        self.terms: dict[Memory, set[str]] = {}
        self.facts_with = defaultdict(list)
        for fact in Fact.objects.filter(among(erased)).only("text", "tags", "layout", "speaker"):
            self.terms[fact] = set(terms_of(Layout.of(fact).statement)) - set(terms_of(fact.speaker))
            for term in self.terms[fact]:
                self.facts_with[term].append(fact)

    def masked_in(self, text: str, tags: list[str]) -> str:
        """Mask what it repeats of a fact, and a fact's names and numbers that the bank no longer has."""
        own, repeated, telling = set(terms_of(text)), set(), set()
        for fact, count in Counter(fact for term in own for fact in self.facts_with.get(term, ())).items():
            if tags and fact.tags and not set(tags) & set(fact.tags):
                continue  # its sender could not see this fact
            shared = own & self.terms[fact]
            if count > 1:
                telling |= shared & name_and_number_terms(fact.text[:1].lower() + fact.text[1:])
                repeated |= shared if count >= MIN_REPEATED_SHARE * len(self.terms[fact]) else set()
            telling |= {term for term in shared if len(term) >= MIN_CODE_LENGTH and re.search(r"\d", term)}
        gone = repeated | {term for term in telling if not self._is_still_known(term)}
        return WORD.sub(lambda word: MASK * len(word[0]) if gone & set(terms_of(word[0])) else word[0], text)

    def _is_still_known(self, term: str) -> bool:
        return (
            Posting.objects.filter(bank=self.bank, term=term).exclude(among(self.erased, "memory")).exists()
        )
