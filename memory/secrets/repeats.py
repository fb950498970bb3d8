"""Find a known secret again, where no name stands beside it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Generic, TypeVar

from memory.models.documents import digest_of
from memory.secrets.finding import unescaped

Owner = TypeVar("Owner")
RUN = re.compile(r"[^\W_]+")
MAX_RUNS = 40  # a text with more is looked for only where a rule finds it


def digest_of_secret(secret: str) -> str:
    """The same for each way in which it is spaced or escaped."""
    return digest_of("".join(RUN.findall(unescaped(secret))))


def is_distinctive(secret: str) -> bool:
    """Whether it can mean nothing else, as "sunflower" and "2024" can."""
    return len(secret) >= 12 or (len(secret) >= 6 and not (secret.isalpha() or secret.isdecimal()))


class Repeats(Generic[Owner]):
    """Secrets to look for. The time that a search takes does not grow with their number."""

    def __init__(self) -> None:
        self._run_counts: dict[str, set[int]] = defaultdict(set)  # by a secret's first run of letters
        self._known: dict[str, tuple[str, str, Owner]] = {}  # with the signs before and after its runs

    def add(self, secret: str, owner: Owner) -> None:
        if 0 < len(runs := list(RUN.finditer(secret))) <= MAX_RUNS:
            start, end = runs[0].start(), runs[-1].end()
            self._run_counts[runs[0][0]].add(len(runs))
            self._known[_without_escapes(secret[start:end])] = (secret[:start], secret[end:], owner)

    def find(self, text: str) -> Iterator[tuple[int, int, Owner]]:
        plain = unescaped(text) if self._known else ""
        for first in RUN.finditer(plain):
            if counts := self._run_counts.get(first[0]):
                following = zip(range(1, max(counts) + 1), RUN.finditer(plain, first.start()), strict=False)
                for end in (last.end() for count, last in following if count in counts):
                    if known := self._known.get(_without_escapes(text[first.start() : end])):
                        before, after, owner = known
                        start = first.start() - len(before) * text.endswith(before, 0, first.start())
                        yield start, end + len(after) * text.startswith(after, end), owner


def _without_escapes(text: str) -> str:
    return text.replace("\\", "")
