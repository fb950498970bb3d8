"""Whether a source supports what a model made of it. A true quote does not prove the fact beside it."""

import re
from datetime import datetime

from memory.text.terms import STOP_WORDS, UNSPACED, fold, terms_of
from memory.text.times import NUMBERS, Period, find_times

NUMERAL = re.compile(r"\d+(?:[.,:]\d+)*")
THOUSANDS_COMMA = re.compile(r",(?=\d{3}\b)")
WORD = re.compile(rf"[^\W\d_{UNSPACED}]+")
# "One" and "a couple" are too often no number at all.
NUMBER_WORDS = {word: str(value) for word, value in NUMBERS.items() if word.isalpha() and value > 1}
MAGNITUDES = frozenset(
    "twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion".split()
)
MIN_SHARED_TERM_RATIO = 0.5  # of a fact's terms; the rest may be the model's wording


class SourceCheck:
    def __init__(self, source: str, said_at: datetime | None) -> None:
        self.said_at = said_at
        self.words = set(WORD.findall(fold(source)))
        self.terms = set(terms_of(source))
        self.numbers = _numbers(source) | ({"1"} if self.words & {"one", "a", "an"} else set())
        self.periods = [found.period for found in find_times(source, said_at)]

    def supports(self, fact: str) -> bool:
        """Whether a fact's names and numbers are the source's, and so are most of its words."""
        fact = self._without_derived_dates(fact)
        terms = terms_of(fact)
        return (
            all(self._has_word(word) for word in WORD.findall(fact) if not word.islower())
            and _numbers(fact) <= self.numbers
            and sum(term in self.terms for term in terms) >= MIN_SHARED_TERM_RATIO * len(terms)
        )

    def has_name(self, name: str) -> bool:
        return bool(terms := set(terms_of(name))) and terms <= self.terms

    def _has_word(self, word: str) -> bool:
        return fold(word) in self.words or fold(word) in STOP_WORDS or self.has_name(word)

    def _without_derived_dates(self, fact: str) -> str:
        for found in reversed(find_times(fact, self.said_at)):
            if self._is_derived(found.period):
                fact = f"{fact[: found.start]} {fact[found.end :]}"
        return fact

    def _is_derived(self, period: Period) -> bool:
        """Whether a period follows from the source's times. It may be coarser, and never finer."""
        known = [(source.start, source.end) for source in self.periods]
        known += [(self.said_at, self.said_at)] if self.said_at and not known else []
        return any(period.start <= start and end <= period.end for start, end in known)


def _numbers(text: str) -> set[str]:
    numerals = {THOUSANDS_COMMA.sub("", numeral).lstrip("0") for numeral in NUMERAL.findall(fold(text))}
    words = set(WORD.findall(fold(text)))
    return numerals | {NUMBER_WORDS[word] for word in words & NUMBER_WORDS.keys()} | (words & MAGNITUDES)
