"""Which facts still wait for consolidation, and which observations they may affect."""

from collections.abc import Iterable

import numpy as np

from memory import lifecycle
from memory.consolidation.cases import tag_scopes_of
from memory.models import Evidence, Memory, Mention
from memory.scope import Scope

MAX_WAITING_FACTS = 500  # with more facts waiting, every observation may be behind
MIN_AFFECTING_COSINE = 0.55  # between a waiting fact and an observation that it may change


def affected(scope: Scope, observations: Iterable[Memory]) -> set[int]:
    """The keys of those observations that a waiting fact, which the scope may see, could change."""
    keys = [observation.pk for observation in observations if observation.type == Memory.Type.OBSERVATION]
    if not keys:
        return set()
    waiting = lifecycle.unconsolidated(scope.bank).filter(scope.tags()).select_related("chunk__part")
    facts = list(waiting[: MAX_WAITING_FACTS + 1])
    if not facts:
        return set()
    if len(facts) > MAX_WAITING_FACTS:
        return set(keys)
    found = set(Evidence.objects.filter(belief__in=keys, fact__in=facts).values_list("belief", flat=True))
    facts = [fact for fact in facts if fact.is_lasting and fact.state == Memory.State.VALID]
    mentions = set(Mention.objects.filter(memory__in=facts).values_list("entity", "memory"))
    scopes = {fact: tag_scopes_of(fact) for fact in facts}
    for observation in Memory.objects.filter(pk__in=keys).only("embedding", "tags", "profile_of"):
        in_scope = [fact for fact in facts if tuple(observation.tags) in scopes[fact]]
        if observation.profile_of_id:
            is_affected = any((observation.profile_of_id, fact.pk) in mentions for fact in in_scope)
        else:
            cosines = (np.dot(fact.embedding, observation.embedding) for fact in in_scope)
            is_affected = any(cosine >= MIN_AFFECTING_COSINE for cosine in cosines)
        if is_affected:
            found.add(observation.pk)
    return found
