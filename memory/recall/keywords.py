"""BM25 over the postings table. A score is a share of what a memory of ordinary length with every
term of the query would get, so it means the same for every query."""

import math
from collections import defaultdict
from collections.abc import Collection

from django.core.cache import cache

from memory.index import sql
from memory.recall.search_space import STATISTICS_SECONDS, Ground
from memory.text.terms import terms_of

K1, B = 1.2, 0.6  # how fast repeats stop counting, and how much length costs
MOST_TERMS = 24
TERMS_WEIGHED = 400
COMMON = 1000  # postings; among many memories, a term with more nominates only its newest

POSTINGS = 'memory_posting WHERE bank_id = %s AND term = word COLLATE "C"'
MATCHES = f"""
    SELECT word, array_agg(memory_id),
        array_agg((frequency * {K1 + 1} / (frequency + {K1} * ({1 - B} + {B} * length / %s::float)))::real)
    FROM unnest(%s::text[]) AS word, LATERAL (
        SELECT memory_id, frequency, length FROM {POSTINGS} {{which}}
    ) AS posting GROUP BY word
"""
NEWEST = MATCHES.format(which="ORDER BY memory_id DESC LIMIT %s")
OF_KEYS = MATCHES.format(which="AND memory_id = ANY(%s::bigint[]) OFFSET 0")
COUNTS = f"""
    SELECT word, (SELECT count(*) FROM (SELECT FROM {POSTINGS} LIMIT %s) AS posting)
    FROM unnest(%s::text[]) AS word
"""


class Keywords:
    """A text's terms, and the memories in which they stand."""

    def __init__(self, ground: Ground, text: str) -> None:
        self.ground = ground
        terms = _most_telling(ground, text)
        self.matches: dict[str, dict[int, float]] = {term: {} for term in terms}
        self._read(NEWEST, terms, COMMON)
        self.partly_read = [term for term in terms if len(self.matches[term]) == COMMON]
        if (keys := ground.keys) is not None:
            self.complete(keys)
            self.partly_read = []
            self.matches = {
                term: {key: its[key] for key in its.keys() & keys} for term, its in self.matches.items()
            }
        self.counts = {term: len(its) for term, its in self.matches.items()} | self._count_common()
        self.weights = {term: _rarity(count, ground.size) for term, count in self.counts.items()}
        self.shares = {term: weight / sum(self.weights.values()) for term, weight in self.weights.items()}

    def complete(self, keys: Collection[int]) -> None:
        """Make the scores of these memories exact."""
        self._read(OF_KEYS, self.partly_read, sql.array_of(keys))

    def search(self, count: int) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        for term, share in self.shares.items():
            for key, match in self.matches[term].items():
                scores[key] += share * match
        ranked = sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)
        return {key: scores[key] for key in self.ground.first_of(ranked, count)}

    def score(self, key: int) -> float:
        return sum([share * self.matches[term].get(key, 0) for term, share in self.shares.items()])

    def _read(self, statement: str, terms: list[str], which: int | str) -> None:
        if terms:
            ground = self.ground
            found = sql.rows(statement, ground.average_length, terms, ground.scope.bank.pk, which)
            for term, keys, matches in found:
                self.matches[term].update(zip(keys, matches, strict=True))

    def _count_common(self) -> dict[str, int]:
        """Counting a common term takes long, so that count is kept."""
        if not self.partly_read:
            return {}
        bank = self.ground.scope.bank.pk
        counts = cache.get(f"common-terms-{bank}", {})
        if unknown := [term for term in self.partly_read if term not in counts]:
            counts |= dict(sql.rows(COUNTS, bank, None, unknown))
            cache.set(f"common-terms-{bank}", counts, STATISTICS_SECONDS)
        return {term: counts[term] for term in self.partly_read}


def _most_telling(ground: Ground, text: str) -> list[str]:
    terms = list(dict.fromkeys(reversed(terms_of(text))))[:TERMS_WEIGHED]
    if len(terms) <= MOST_TERMS:
        return terms
    counts = dict(sql.rows(COUNTS, ground.scope.bank.pk, COMMON, terms))
    return sorted(filter(counts.get, terms), key=counts.__getitem__)[:MOST_TERMS]


def _rarity(count: int, size: int) -> float:
    """A term that no memory has still counts, so that matching only the rest of a query scores low."""
    count = min(count or 1, size)
    return math.log(1 + (size - count + 0.5) / (count + 0.5))
