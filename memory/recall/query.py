"""Read a query: its meaning, its telling terms, the entities that it names, the time that it means."""

import math
from dataclasses import dataclass
from datetime import datetime

from django.core.cache import cache
from django.db.models import Avg, Count
from django.utils import timezone

from banks.models import Bank
from memory import index
from memory.entities.resolution import key_of
from memory.inference import embed_query
from memory.inference.networks import Vectors
from memory.models import Alias, Memory, Posting
from memory.recall.request import RecallRequest
from memory.scope import Scope
from memory.terms import STOP_WORDS, terms_of
from memory.times import find_times

MOST_TERMS = 24
TERMS_WEIGHED = 400
WORDS_IN_A_NAME = 4
LONGEST_QUESTION = 600  # characters; agents send whole prompts, which end with what they ask
SIZE_KEPT_SECONDS = 60


@dataclass(frozen=True)
class Query:
    text: str
    scope: Scope
    is_small: bool  # its scope is scanned, not searched through the vector index
    vector: Vectors
    weights: dict[str, float]  # of its terms, by rarity
    average_length: float  # of the bank's memories, in terms
    entities: dict[int, str]  # those that it names, with the name used
    window: tuple[datetime, datetime] | None
    now: datetime


def read_query(scope: Scope, request: RecallRequest) -> Query:
    now = request.query_timestamp or timezone.now()
    size, average_length = _bank_size(scope.bank)
    weights = _term_weights(scope.bank, request.query, size)
    text = request.query.strip()
    if len(text) > LONGEST_QUESTION:
        text = f"{text[-LONGEST_QUESTION // 2 :]} {' '.join(weights)}"
    window = request.temporal_window and (request.temporal_window.start, request.temporal_window.end)
    return Query(
        text=text,
        scope=scope,
        is_small=size <= index.EXACT_SEARCH_LIMIT or index.is_small(scope.memories()),
        vector=embed_query(text),
        weights=weights,
        average_length=average_length,
        entities=_entities(scope.bank, text),
        window=window or _window(text, now),
        now=now,
    )


def _bank_size(bank: Bank) -> tuple[int, float]:
    """How many memories, of what mean length. A large bank's figures move slowly, and are kept a while."""
    key = f"size-{bank.pk}"
    if not (size := cache.get(key)):
        found = Memory.objects.filter(bank=bank).valid().aggregate(count=Count("*"), mean=Avg("term_count"))
        size = found["count"], found["mean"] or 1.0
        if found["count"] > index.EXACT_SEARCH_LIMIT:
            cache.set(key, size, SIZE_KEPT_SECONDS)
    return size


def _term_weights(bank: Bank, text: str, size: int) -> dict[str, float]:
    terms = list(dict.fromkeys(reversed(terms_of(text))))[:TERMS_WEIGHED]
    found = dict(
        Posting.objects.filter(bank=bank, term__in=terms).values_list("term").annotate(Count("memory"))
    )
    if len(terms) > MOST_TERMS:
        terms = sorted(found, key=found.__getitem__)[:MOST_TERMS]
    # A term that no memory has still counts, so that matching only the rest of a query scores low.
    counts = {term: min(found.get(term, 1), size) for term in terms}
    return {term: math.log(1 + (size - count + 0.5) / (count + 0.5)) for term, count in counts.items()}


def _entities(bank: Bank, text: str) -> dict[int, str]:
    words = [word for each in text.split() for word in key_of(each).split()]
    phrases = {
        " ".join(words[start : start + size])
        for start in range(len(words))
        for size in range(1, WORDS_IN_A_NAME + 1)
    }
    return dict(Alias.objects.filter(bank=bank, key__in=phrases - STOP_WORDS).values_list("entity", "key"))


def _window(text: str, now: datetime) -> tuple[datetime, datetime] | None:
    periods = [found.period for found in find_times(text, now)]
    return (min(each.start for each in periods), max(each.end for each in periods)) if periods else None
