"""BM25 over the postings table. A score is a share of what a memory of ordinary length with every
term of the query would get, so it means the same for every query."""

import math
from typing import Any

from django.core.cache import cache
from django.db import connection
from django.db.models import Count
from django.db.models.expressions import RawSQL

from memory import index
from memory.models import Posting
from memory.recall.ground import STATISTICS_SECONDS, Ground
from memory.terms import terms_of

K1, B = 1.2, 0.6  # how fast repeats stop counting, and how much length costs
MOST_TERMS = 24
TERMS_WEIGHED = 400
COMMON = 1000  # postings; in a large bank a term with more nominates only its newest memories

SCORE = f"SUM(weight * frequency * {K1 + 1} / (frequency + {K1} * ({1 - B} + {B} * length / %s)))"
WANTED = "unnest(%s::text[], %s::float8[]) AS wanted (word, weight)"
POSTINGS = (
    'SELECT memory_id, frequency, length FROM memory_posting WHERE bank_id = %s AND term = word COLLATE "C"'
)
# OFFSET 0 holds the planner to this order: postings by term, then the scope, for the best only.
SEARCH = f"""
    SELECT memory_id, score FROM (
        SELECT memory_id, {SCORE} AS score
        FROM {WANTED}, LATERAL ({POSTINGS} AND {{early}} ORDER BY memory_id DESC LIMIT %s) AS posting
        GROUP BY memory_id ORDER BY score DESC, memory_id DESC OFFSET 0
    ) AS ranked WHERE {{late}} LIMIT %s
"""
ONE_SCORE = f"""
    SELECT COALESCE({SCORE}, 0)
    FROM {WANTED}, LATERAL ({POSTINGS} AND memory_id = memory_memory.id LIMIT 1) AS posting
"""


def weigh_terms(ground: Ground, text: str) -> dict[str, float]:
    """The text's terms with their rarity; of a long text, only the most telling."""
    terms = list(dict.fromkeys(reversed(terms_of(text))))[:TERMS_WEIGHED]
    found = _frequencies(ground, terms)
    if len(terms) > MOST_TERMS:
        terms = sorted(found, key=found.__getitem__)[:MOST_TERMS]
    # A term that no memory has still counts, so that matching only the rest of a query scores low.
    counts = {term: min(found.get(term, 1), ground.bank_size) for term in terms}
    return {
        term: math.log(1 + (ground.bank_size - count + 0.5) / (count + 0.5)) for term, count in counts.items()
    }


def search(ground: Ground, weights: dict[str, float], count: int) -> dict[int, float]:
    if not weights:
        return {}
    included, anything = ground.includes("memory_id"), ("true", list[Any]())
    early, late = (anything, included) if ground.keys is None else (included, anything)
    values = [*_values(ground, weights), *early[1], None if ground.is_small else COMMON, *late[1], count]
    with connection.cursor() as cursor:
        cursor.execute(SEARCH.format(early=early[0], late=late[0]), values)
        return dict(cursor.fetchall())


def score(ground: Ground, weights: dict[str, float]) -> RawSQL:
    """The exact score of each memory of a query set."""
    return RawSQL(ONE_SCORE, _values(ground, weights))


def _values(ground: Ground, weights: dict[str, float]) -> list[Any]:
    shares = [weight / sum(weights.values()) for weight in weights.values()]
    return [ground.average_length, list(weights), shares, ground.scope.bank.pk]


def _frequencies(ground: Ground, terms: list[str]) -> dict[str, int]:
    """In how many memories each term stands. Counting a common one takes long, so that count is kept."""
    key = f"common-terms-{ground.scope.bank.pk}"
    common = cache.get(key, {}) if ground.bank_size > index.EXACT_SEARCH_LIMIT else {}
    postings = Posting.objects.filter(bank=ground.scope.bank, term__in=set(terms) - common.keys())
    counted = dict(postings.values_list("term").annotate(count=Count("*")))
    if new := {term: count for term, count in counted.items() if count > COMMON}:
        cache.set(key, common | new, STATISTICS_SECONDS)
    return counted | {term: common[term] for term in terms if term in common}
