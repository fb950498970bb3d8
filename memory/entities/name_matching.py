"""Tell whether two names can stand for one thing. Names are compared by their keys."""

import re
from functools import lru_cache

from rapidfuzz.distance import OSA

from memory.text.terms import MARKS, fold

MAX_KEY_LENGTH = 200
TITLES = frozenset("dr mr mrs ms mx miss prof professor sir dame".split())
COMPANY_FORMS = frozenset("inc ltd llc plc corp corporation gmbh limited".split())
GENERATION_WORDS = frozenset("ii iii iv vi vii viii ix jr sr junior senior".split())
MIN_MISSPELT_NAME_LENGTH = 9  # letters; among shorter words, one letter apart is another word
MIN_MISSPELT_FORENAME_LENGTH = 7


@lru_cache(maxsize=1024)
def key_of(name: str) -> str:
    """A name's words, folded, without "the" or "'s": the form in which names are compared."""
    words = re.findall(rf"\w[\w{MARKS}]*[+#]*", re.sub(r"['’]s\b", "", fold(name)))
    return " ".join(words[1:] if words[:1] == ["the"] else words)[:MAX_KEY_LENGTH]


def words_of(key: str) -> list[str]:
    """A key's words, without "Dr" or "Ltd", which come and go."""
    words = key.split()
    return [word for word in words if word not in TITLES and word not in COMPANY_FORMS] or words


@lru_cache(maxsize=1024)
def initials_of(key: str) -> frozenset[str]:
    """The first letters of a key's words. Names that share none match in none of the ways below."""
    return frozenset(word[0] for word in key.split())


def numbers_in(key: str) -> list[str]:
    return re.findall(r"\d+", key) + [word for word in key.split() if word in GENERATION_WORDS]


def fullness(key: str) -> tuple[int, int]:
    """A sort key that puts "Alice" before "Alice C." before "Alice Chen"."""
    words = words_of(key)
    return sum(len(word) > 1 for word in words), len(words)


def is_respelling(one: str, other: str) -> bool:
    """The same name, spaced otherwise, with "Inc", or with a slip of the finger."""
    if numbers_in(one) != numbers_in(other) or _titles_differ(one, other):
        return False
    ours, theirs = words_of(one), words_of(other)
    if "".join(ours) == "".join(theirs):
        return True
    if ours[1:] != theirs[1:] or numbers_in(one):  # what follows the first word may be a surname
        return False
    shortest = MIN_MISSPELT_FORENAME_LENGTH if ours[1:] else MIN_MISSPELT_NAME_LENGTH
    return _is_typo(ours[0], theirs[0], shortest)


@lru_cache(maxsize=4096)
def is_short_for(short: str, full: str) -> bool:
    """A person's name with less in it: "Alice", "Alice C." and "A. Chen" for "Alice M. Chen"."""
    if numbers_in(short) != numbers_in(full) or _titles_differ(short, full):
        return False
    few, many = words_of(short), words_of(full)
    if len(few) == 1:
        return len(many) > 1 and few[0] == many[0] and short.split()[0] not in TITLES
    if len(few) > len(many) or all(len(word) == 1 for word in few):
        return False
    # A third word may be a second surname, so only an initial may be left out.
    middle = many[1:-1] if len(few) > 2 else [word for word in many[1:-1] if len(word) > 1]
    return len(few) == len(middle) + 2 and all(map(_abbreviates, few, [many[0], *middle, many[-1]]))


def is_surname_of(short: str, full: str) -> bool:
    few, many = words_of(short), words_of(full)
    return len(many) > 1 and few == many[-1:] and not _titles_differ(short, full)


def _abbreviates(short: str, word: str) -> bool:
    return short in (word, word[0])


def _titles_differ(one: str, other: str) -> bool:
    ours, theirs = (TITLES.intersection(key.split()) for key in (one, other))
    return bool(ours and theirs and ours != theirs)


def _is_typo(one: str, other: str, shortest: int) -> bool:
    """A letter dropped, or two swapped, inside a word. Colombia and Columbia, Daniel and Daniela, are two."""
    if min(len(one), len(other)) < shortest or (one[0], one[-1]) != (other[0], other[-1]):
        return False
    return OSA.distance(one, other) == 1 and (len(one) != len(other) or sorted(one) == sorted(other))
