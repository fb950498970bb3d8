"""Take the facts beneath a corrected or rejected observation out of search.

They stay as its evidence. The mark follows from the rulings that stand, so an undo only works it out again.
"""

from collections.abc import Iterable

from django.db.models import Q
from django.utils import timezone

from banks.lock import needs_lock
from memory import index, lifecycle
from memory.consolidation.beliefs import supporting_evidence, wording_of
from memory.models import Memory, Ruling
from memory.text.terms import normalised_words

OVERRULING_KINDS = (Ruling.Kind.EDIT, Ruling.Kind.INVALIDATE)


def facts_to_check(beliefs: Iterable[int]) -> list[int]:
    """The keys of those of these observations' facts that are overruled, or may have to be."""
    is_ruled = Q(belief__is_pinned=True) | Q(belief__state=Memory.State.INVALIDATED)
    rows = supporting_evidence().filter(index.among(beliefs, "belief"), is_ruled | Q(fact__is_overruled=True))
    return list(rows.values_list("fact", flat=True))


@needs_lock
def mark_facts(keys: list[int], change: int) -> list[int]:
    """Set `is_overruled` on these facts as the rulings say. Returns the keys of those that changed."""
    if not keys:
        return []
    beliefs = set(supporting_evidence().filter(index.among(keys, "fact")).values_list("belief", flat=True))
    rulings = Ruling.objects.filter(index.among(beliefs, "memory"), kind__in=OVERRULING_KINDS, undone_at=None)
    overruled = {key for ruling in rulings.select_related("memory") for key in _overruled_by(ruling)}
    marks = Memory.objects.filter(index.among(keys)).values_list("pk", "is_overruled")
    changed = {key for key, is_marked in marks if is_marked != (key in overruled)}
    marked = Memory.objects.filter(pk__in=changed & overruled)
    cleared = Memory.objects.filter(pk__in=changed - overruled)
    marked.update(is_overruled=True, changed=change, updated_at=timezone.now())
    cleared.update(is_overruled=False, **lifecycle.changed_fields(change))
    return sorted(changed)


def _overruled_by(ruling: Ruling) -> list[int]:
    """The evidence that the person had before them, and its repeats, unless it says what they wrote."""
    belief, wording = ruling.memory, normalised_words(wording_of(ruling.memory))
    evidence = Memory.objects.filter(backs__belief=belief, backs__supports=True)
    facts = list(evidence.select_related("chunk").defer("embedding"))
    seen = [fact for fact in facts if fact.created_at <= ruling.created_at]
    wrong = {normalised_words(text) for fact in seen for text in (fact.text, fact.quote)}
    if ruling.kind == Ruling.Kind.INVALIDATE:
        wrong.add(wording)
    else:
        wrong.add(normalised_words(ruling.before.get("text", "")))
        facts = [fact for fact in facts if normalised_words(fact.text) != wording]
    return [fact.pk for fact in facts if wrong & {normalised_words(fact.text), normalised_words(fact.quote)}]
