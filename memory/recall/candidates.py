"""The memories in the running, with what is needed to rank them and no more."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import OuterRef, Subquery

from memory import index
from memory.models import Chunk
from memory.recall import keywords
from memory.recall.query import Query
from memory.recall.searches import Scores

FUSION_DAMPING = 60
COLUMNS = (
    *("pk", "type", "text", "cue", "token_count", "speaker", "document", "authority", "proof_count"),
    *("mentioned_at", "occurred_start", "occurred_end", "valid_until", "semantic", "keyword"),
)


@dataclass(eq=False)
class Candidate:
    key: int
    type: str
    text: str
    cue: str
    token_count: int
    speaker: str
    document: int | None
    authority: int
    proof_count: int
    mentioned_at: datetime | None
    occurred_start: datetime | None
    occurred_end: datetime | None
    valid_until: datetime | None
    semantic: float
    keyword: float
    reranker: float | None = None  # a logit
    bridge: str = ""  # the text from which the graph reached it
    parts: dict[str, float] = field(default_factory=dict)  # what its score is the sum of
    score: float = 0


def fuse(rankings: Iterable[Scores], count: int) -> list[int]:
    """Reciprocal rank fusion picks the pool. Scores, which say more than ranks, then order it."""
    votes: Scores = defaultdict(float)
    for ranking in rankings:
        for rank, key in enumerate(ranking):
            votes[key] += 1 / (FUSION_DAMPING + rank)
    return sorted(votes, key=votes.__getitem__, reverse=True)[:count]


def load(query: Query, keys: Iterable[int]) -> list[Candidate]:
    """Whichever search found them, each gets its exact score by meaning and by keyword."""
    if not (keys := list(keys)):
        return []
    weights = query.weights if query.scope.bank.config.enable_text_search else {}
    rows = (
        query.ground.by_key()
        .filter(index.among(keys))
        .annotate(
            semantic=-index.distance(query.vector),
            keyword=keywords.score(query.ground, weights),
            document=Subquery(Chunk.objects.filter(pk=OuterRef("chunk")).order_by().values("part__document")),
        )
    )
    return [Candidate(*row) for row in rows.values_list(*COLUMNS)]
