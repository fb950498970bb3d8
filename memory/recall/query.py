"""Read a query: its meaning, its telling terms, the entities that it names, the time that it means."""

from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from banks.models import Bank
from memory.entities.resolution import key_of
from memory.inference import embed_query
from memory.inference.networks import Vectors
from memory.models import Alias
from memory.recall.ground import Ground
from memory.recall.keywords import weigh_terms
from memory.recall.request import RecallRequest
from memory.scope import Scope
from memory.terms import STOP_WORDS
from memory.times import find_times

WORDS_IN_A_NAME = 4
LONGEST_QUESTION = 600  # characters; agents send whole prompts, which end with what they ask


@dataclass(frozen=True)
class Query:
    text: str
    ground: Ground
    vector: Vectors
    weights: dict[str, float]  # of its terms, by rarity
    entities: dict[int, str]  # those that it names, with the name used
    window: tuple[datetime, datetime] | None
    now: datetime

    @property
    def scope(self) -> Scope:
        return self.ground.scope


def read_query(scope: Scope, request: RecallRequest) -> Query:
    now = request.query_timestamp or request.as_of or timezone.now()
    ground = Ground.survey(scope, request.as_of)
    weights = weigh_terms(ground, request.query)
    text = request.query.strip()
    if len(text) > LONGEST_QUESTION:
        text = f"{text[-LONGEST_QUESTION // 2 :]} {' '.join(weights)}"
    window = request.temporal_window and (request.temporal_window.start, request.temporal_window.end)
    return Query(
        text=text,
        ground=ground,
        vector=embed_query(text),
        weights=weights,
        entities=_entities(scope.bank, text),
        window=window or _window(text, now),
        now=now,
    )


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
