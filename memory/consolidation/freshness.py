"""Which facts still wait for consolidation, and which observations they may affect."""

from collections.abc import Iterable

import numpy as np

from memory import lifecycle
from memory.consolidation.cases import scopes_of
from memory.models import Evidence, Memory, Mention
from memory.scope import Scope

MOST_WEIGHED = 500  # with more facts waiting, every observation may be behind
BEARS_ON = 0.55  # cosine


def affected(scope: Scope, observations: Iterable[Memory]) -> set[int]:
    """The keys of those observations that a waiting fact, which the scope may see, could change."""
    keys = [each.pk for each in observations if each.type == Memory.Type.OBSERVATION]
    if not keys:
        return set()
    waiting = lifecycle.unconsolidated(scope.bank).filter(scope.tags()).select_related("chunk__part")
    facts = list(waiting[: MOST_WEIGHED + 1])
    if not facts:
        return set()
    if len(facts) > MOST_WEIGHED:
        return set(keys)
    found = set(Evidence.objects.filter(belief__in=keys, fact__in=facts).values_list("belief", flat=True))
    facts = [fact for fact in facts if fact.is_lasting and fact.state == Memory.State.VALID]
    named = set(Mention.objects.filter(memory__in=facts).values_list("entity", "memory"))
    scopes = {fact: scopes_of(fact) for fact in facts}
    for each in Memory.objects.filter(pk__in=keys).only("embedding", "tags", "profile_of"):
        beside = [fact for fact in facts if tuple(each.tags) in scopes[fact]]
        if each.profile_of_id:
            is_affected = any((each.profile_of_id, fact.pk) in named for fact in beside)
        else:
            is_affected = any(np.dot(fact.embedding, each.embedding) >= BEARS_ON for fact in beside)
        if is_affected:
            found.add(each.pk)
    return found
