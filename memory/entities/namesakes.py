"""Choose between entities of one name, by what else is named with each, and when each was mentioned."""

import math

from memory.models import Entity, Memory, Mention

MAX_RECENT_FACTS = 40  # facts read for each namesake
SHARED_ENTITY_SCORE = 2.0
SAME_DOCUMENT_SCORE = 1.5
SAME_TAGS_SCORE = 1.0
TIME_DECAY_DAYS = 7  # nearness in time is worth 1 at most, and fades over this many days
MIN_CLEAR_LEAD = 0.25


def likeliest(namesakes: list[Entity], fact: Memory, also_named: set[int]) -> tuple[Entity, bool]:
    """The namesake that a fact most likely means, and whether it clearly leads the others."""
    scores = sorted([(_score(entity, fact, also_named), entity.pk, entity) for entity in namesakes])[::-1]
    return scores[0][2], len(scores) == 1 or scores[0][0] - scores[1][0] >= MIN_CLEAR_LEAD


def _score(entity: Entity, fact: Memory, also_named: set[int]) -> float:
    mentions = entity.mentions.filter(memory__chunk__isnull=False).order_by("-memory")
    columns = "memory", "memory__chunk__part__document", "memory__tags", "memory__mentioned_at"
    if not (recent := list(mentions.values_list(*columns)[:MAX_RECENT_FACTS])):
        return 0
    keys, documents, tags, times = zip(*recent, strict=True)
    shared = Mention.objects.filter(memory__in=keys, entity__in=also_named - {entity.pk})
    said_at = fact.mentioned_at
    days = [abs(time - said_at).total_seconds() / 86400 for time in times if time and said_at]
    return (
        SHARED_ENTITY_SCORE * shared.values("entity").distinct().count()
        + SAME_DOCUMENT_SCORE * (fact.source.part.document_id in documents)
        + SAME_TAGS_SCORE * (fact.tags in tags)
        + math.exp(-min(days, default=math.inf) / TIME_DECAY_DAYS)
    )
