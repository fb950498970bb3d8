"""An opinion as clients read it."""

from collections import defaultdict
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel

from knowledge.opinions.records import judgement_of
from memory.models import Evidence, Memory
from memory.queries.citing import Quote, quote_of
from memory.scope import Scope


class OpinionReply(BaseModel):
    id: UUID
    text: str
    reasons: str
    confidence: float | None
    state: str
    tags: list[str]
    evidence: list[Quote]
    evidence_against: list[Quote]
    updated_at: datetime


def describe_opinions(scope: Scope, opinions: list[Memory]) -> list[OpinionReply]:
    """Shape opinions for a reply, with the quotes for and against that the scope may see."""
    rows = Evidence.objects.filter(
        scope.tags("fact__tags"), belief__in=opinions, fact__state=Memory.State.VALID
    )
    quotes = defaultdict(list)
    for row in rows.select_related("fact__chunk__part__document").defer("fact__embedding").order_by("pk"):
        quotes[row.belief_id, row.supports].append(quote_of(row.fact))
    return [
        OpinionReply(
            id=opinion.public_id,
            text=judgement_of(opinion),
            reasons=opinion.reasons,
            confidence=opinion.confidence,
            state=opinion.state,
            tags=opinion.tags,
            evidence=quotes[opinion.pk, True],
            evidence_against=quotes[opinion.pk, False],
            updated_at=opinion.updated_at,
        )
        for opinion in opinions
    ]
