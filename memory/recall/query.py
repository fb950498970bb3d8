"""Read a query: its meaning, its telling terms, the entities that it names, the time that it means."""

import re
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from memory.entities.name_matching import key_of
from memory.index import sql
from memory.inference import embed_query
from memory.inference.networks import Vectors
from memory.models import Entity
from memory.recall.keywords import Keywords
from memory.recall.request import RecallRequest
from memory.recall.search_space import Ground
from memory.scope import Scope
from memory.text.terms import STOP_WORDS, terms_of
from memory.text.times import find_times

WORDS_IN_A_NAME = 4
LONGEST_QUESTION = 600  # characters; agents send whole prompts, which end with what they ask
REGULAR_SHARE, REGULAR_COUNT = 0.05, 30  # of the memories that name a person who is all over the bank
ASKS_WHEN = re.compile(r"\b(when|(what|which) (date|day|week|month|year)|how long)\b", re.IGNORECASE)

NAMED = """
    SELECT entity_id, key, (SELECT kind FROM memory_entity WHERE id = entity_id)
    FROM unnest(%s::text[]) AS phrase, LATERAL (
        SELECT entity_id, key FROM memory_alias WHERE bank_id = %s AND key = phrase COLLATE "C" OFFSET 0
    ) AS alias
"""


@dataclass(frozen=True)
class Query:
    text: str
    ground: Ground
    vector: Vectors
    keywords: Keywords
    entities: dict[int, str]  # those that it names, with the name used
    regulars: set[str]  # those names that the vector leaves out
    window: tuple[datetime, datetime] | None
    asks_when: bool
    now: datetime

    @property
    def scope(self) -> Scope:
        return self.ground.scope

    @property
    def regular_terms(self) -> set[str]:
        return {term for name in self.regulars for term in terms_of(name)}


def read_query(scope: Scope, request: RecallRequest) -> Query:
    now = request.query_timestamp or request.as_of or timezone.now()
    ground = Ground.survey(scope, request.as_of)
    keywords = Keywords(ground, request.query)
    text = request.query.strip()
    if len(text) > LONGEST_QUESTION:
        text = f"{text[-LONGEST_QUESTION // 2 :]} {' '.join(keywords.weights)}"
    named = sql.rows(NAMED, _phrases(text), scope.bank.pk)
    regulars = {name for _, name, kind in named if kind == Entity.Kind.PERSON and _is_regular(name, keywords)}
    window = request.temporal_window and (request.temporal_window.start, request.temporal_window.end)
    return Query(
        text=text,
        ground=ground,
        vector=embed_query(_without(regulars, text)),
        keywords=keywords,
        entities={entity: name for entity, name, _ in named},
        regulars=regulars,
        window=window or _window(text, now),
        asks_when=bool(ASKS_WHEN.search(text)),
        now=now,
    )


def _phrases(text: str) -> list[str]:
    words = [word for each in text.split() for word in key_of(each).split()]
    phrases = {
        " ".join(words[start : start + size])
        for start in range(len(words))
        for size in range(1, WORDS_IN_A_NAME + 1)
    }
    return sorted(phrases - STOP_WORDS)


def _is_regular(name: str, keywords: Keywords) -> bool:
    count = min((keywords.counts.get(term, 0) for term in terms_of(name)), default=0)
    return count >= max(REGULAR_COUNT, REGULAR_SHARE * keywords.ground.size)


def _without(names: set[str], text: str) -> str:
    """A name pulls a vector towards every short remark that holds it, and away from what is asked."""
    left_out = {word for name in names for word in name.split()}
    rest = " ".join(word for word in text.split() if key_of(word) not in left_out)
    return rest if names and terms_of(rest) else text


def _window(text: str, now: datetime) -> tuple[datetime, datetime] | None:
    periods = [found.period for found in find_times(text, now)]
    return (min(each.start for each in periods), max(each.end for each in periods)) if periods else None
