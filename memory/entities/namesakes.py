"""Choose between two Alices, by the company that each keeps and by when each was last spoken of."""

import math

from memory.models import Entity, Memory, Mention

RECENT = 40  # facts read for each namesake
SHARED_ENTITY = 2.0
SAME_DOCUMENT = 1.5
SAME_TAGS = 1.0
NEAR_DAYS = 7  # nearness in time is worth 1 at most, and fades over this many days
MARGIN = 0.25


def likeliest(namesakes: list[Entity], fact: Memory, company: set[int]) -> tuple[Entity, bool]:
    """The best of them, and whether it is clearly so. `company` is what else the fact names."""
    scores = sorted(((_score(each, fact, company), each.pk, each) for each in namesakes), reverse=True)
    return scores[0][2], len(scores) == 1 or scores[0][0] - scores[1][0] >= MARGIN


def _score(entity: Entity, fact: Memory, company: set[int]) -> float:
    mentions = entity.mentions.filter(memory__chunk__isnull=False).order_by("-memory")
    recent = list(
        mentions.values_list(
            "memory", "memory__chunk__part__document", "memory__tags", "memory__mentioned_at"
        )[:RECENT]
    )
    if not recent:
        return 0
    keys, documents, tags, times = zip(*recent, strict=True)
    shared = Mention.objects.filter(memory__in=keys, entity__in=company - {entity.pk})
    days = [
        abs(time - fact.mentioned_at).total_seconds() / 86400 for time in times if time and fact.mentioned_at
    ]
    return (
        SHARED_ENTITY * shared.values("entity").distinct().count()
        + SAME_DOCUMENT * (fact.source.part.document_id in documents)
        + SAME_TAGS * (fact.tags in tags)
        + math.exp(-min(days, default=math.inf) / NEAR_DAYS)
    )
