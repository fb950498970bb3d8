"""BM25 over the postings table. A score is a share of what a memory of ordinary length with every
term of the query would get, so it means the same for every query."""

import math
from collections import defaultdict
from collections.abc import Collection

from django.core.cache import cache

from memory.index import sql
from memory.recall.search_space import STATISTICS_CACHE_SECONDS, SearchSpace
from memory.text.terms import terms_of

K1, B = 1.2, 0.6  # how fast repeats stop counting, and how much length costs
MAX_TERMS = 24
MAX_TERMS_WEIGHED = 400
MAX_POSTINGS = 1000  # among many memories, a term with more finds only its newest

POSTINGS_SQL = 'memory_posting WHERE bank_id = %s AND term = word COLLATE "C"'
MATCHES_SQL = f"""
    SELECT word, array_agg(memory_id),
        array_agg((frequency * {K1 + 1} / (frequency + {K1} * ({1 - B} + {B} * length / %s::float)))::real)
    FROM unnest(%s::text[]) AS word, LATERAL (
        SELECT memory_id, frequency, length FROM {POSTINGS_SQL} {{which}}
    ) AS posting GROUP BY word
"""
NEWEST_MATCHES_SQL = MATCHES_SQL.format(which="ORDER BY memory_id DESC LIMIT %s")
MATCHES_OF_KEYS_SQL = MATCHES_SQL.format(which="AND memory_id = ANY(%s::bigint[]) OFFSET 0")
COUNTS_SQL = f"""
    SELECT word, (SELECT count(*) FROM (SELECT FROM {POSTINGS_SQL} LIMIT %s) AS posting)
    FROM unnest(%s::text[]) AS word
"""


class Keywords:
    """A text's terms, and the memories in which they stand."""

    def __init__(self, space: SearchSpace, text: str) -> None:
        self.space = space
        terms = _rarest_terms(space, text)
        self.matches: dict[str, dict[int, float]] = {term: {} for term in terms}
        self._read(NEWEST_MATCHES_SQL, terms, MAX_POSTINGS)
        self.partly_read = [term for term in terms if len(self.matches[term]) == MAX_POSTINGS]
        if (keys := space.keys) is not None:
            self.complete(keys)
            self.partly_read = []
            self.matches = {
                term: {key: matches[key] for key in matches.keys() & keys}
                for term, matches in self.matches.items()
            }
        self.counts = {term: len(matches) for term, matches in self.matches.items()} | self._count_common()
        self.weights = {term: _inverse_frequency(count, space.size) for term, count in self.counts.items()}
        self.shares = {term: weight / sum(self.weights.values()) for term, weight in self.weights.items()}

    def complete(self, keys: Collection[int]) -> None:
        """Make the scores of these memories exact."""
        self._read(MATCHES_OF_KEYS_SQL, self.partly_read, sql.array_of(keys))

    def search(self, count: int) -> dict[int, float]:
        scores: dict[int, float] = defaultdict(float)
        for term, share in self.shares.items():
            for key, match in self.matches[term].items():
                scores[key] += share * match
        ranked = sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)
        return {key: scores[key] for key in self.space.first_included(ranked, count)}

    def score(self, key: int) -> float:
        return sum([share * self.matches[term].get(key, 0) for term, share in self.shares.items()])

    def _read(self, statement: str, terms: list[str], which: int | str) -> None:
        if terms:
            space = self.space
            found = sql.rows(statement, space.average_length, terms, space.scope.bank.pk, which)
            for term, keys, matches in found:
                self.matches[term].update(zip(keys, matches, strict=True))

    def _count_common(self) -> dict[str, int]:
        """How many memories have each partly read term. That is slow to count, so it is cached."""
        if not self.partly_read:
            return {}
        bank = self.space.scope.bank.pk
        counts = cache.get(f"common-terms-{bank}", {})
        if unknown := [term for term in self.partly_read if term not in counts]:
            counts |= dict(sql.rows(COUNTS_SQL, bank, None, unknown))
            cache.set(f"common-terms-{bank}", counts, STATISTICS_CACHE_SECONDS)
        return {term: counts[term] for term in self.partly_read}


def _rarest_terms(space: SearchSpace, text: str) -> list[str]:
    terms = list(dict.fromkeys(reversed(terms_of(text))))[:MAX_TERMS_WEIGHED]
    if len(terms) <= MAX_TERMS:
        return terms
    counts = dict(sql.rows(COUNTS_SQL, space.scope.bank.pk, MAX_POSTINGS, terms))
    return sorted(filter(counts.get, terms), key=counts.__getitem__)[:MAX_TERMS]


def _inverse_frequency(count: int, size: int) -> float:
    """BM25's IDF. A term that no memory has still counts, so that matching only the others scores low."""
    count = min(count or 1, size)
    return math.log(1 + (size - count + 0.5) / (count + 0.5))
