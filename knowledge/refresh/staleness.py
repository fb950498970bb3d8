"""Whether anything has changed that a mental model should know of."""

from django.db.models import Q, QuerySet

from knowledge.models import Citation, MentalModel
from knowledge.refresh import relevance
from knowledge.triggers import scope_of
from memory.models import Memory


def changes_since(model: MentalModel) -> QuerySet[Memory]:
    """What has changed in its scope, or among what it cites, since it last read the bank."""
    in_scope = scope_of(model).memories().filter(changed__gt=model.seen or 0)
    return Memory.objects.filter(Q(pk__in=in_scope) | Q(pk__in=_cited_changes(model)))


def is_stale(model: MentalModel) -> bool:
    if model.seen is None or _cited_changes(model).exists():
        return True
    return relevance.any_bears_on(model.question, scope_of(model).memories().filter(changed__gt=model.seen))


def _cited_changes(model: MentalModel) -> QuerySet[Memory]:
    cited = Citation.objects.filter(block__revision=model.revision_id)
    changed = Memory.objects.filter(bank=model.bank_id, changed__gt=model.seen or 0)
    return changed.filter(Q(pk__in=cited.values("fact")) | Q(pk__in=cited.values("belief")))
