"""Keep people's rulings when a transcript stops standing for the longer ones that repeat it.

Those are then read whole. A copy of each ruled fact waits in them, so no new fact is made of its words.
"""

import re
from collections.abc import Collection, Iterator
from copy import copy
from typing import Any
from uuid import uuid4

from django.db.models import Exists, OuterRef, Q

from banks.lock import needs_lock
from banks.models import Bank
from memory import index
from memory.consolidation.supersession import settled_by_people
from memory.models import Evidence, Fact, Memory, Part, Ruling


@needs_lock
def hand_on_rulings(
    bank: Bank, parts: Collection[Part], *, erased: Collection[int] = (), are_relabelled: bool = False
) -> None:
    """Call it before these parts go or are unlinked. The `erased` facts lose their words everywhere."""
    if not (keys := {part.pk for part in parts}):
        return
    linked = Part.objects.filter(bank=bank, is_retired=False).exclude(repeats=None)
    for later in linked.filter(Q(index.among(keys, "repeats")) | Q(index.among(keys))).order_by("-pk"):
        if later.pk in keys and not are_relabelled:
            continue
        lost, earlier = [], later.repeats
        while earlier and (earlier.pk in keys or later.pk in keys):
            lost.append(earlier)
            earlier = earlier.repeats
        for fact in _ruled_facts(bank, lost):
            if fact.pk not in erased:
                _copy_into(later, fact)


def _ruled_facts(bank: Bank, parts: list[Part]) -> Iterator[Memory]:
    ruled = Ruling.objects.filter(bank=bank, undone_at=None).values("memory")
    is_ruled = Q(belief__in=ruled) | Q(belief__in=settled_by_people(bank))
    beneath = Evidence.objects.filter(is_ruled, fact=OuterRef("pk"), supports=True)
    facts = Fact.objects.filter(Q(pk__in=ruled) | Q(Exists(beneath)), chunk__part__in=parts)
    return iter(facts.exclude(state=Memory.State.RETIRED).with_source().defer(None).order_by("pk"))


def _copy_into(later: Part, fact: Memory) -> None:
    places = [
        (chunk, match)
        for chunk in later.chunks.filter(start__lt=later.repeated_length)
        for match in re.finditer(re.escape(fact.quote), chunk.text)
    ]
    if not places:
        return
    offset = fact.source.start + fact.start
    chunk, match = min(places, key=lambda place: abs(place[0].start + place[1].start() - offset))
    labels = {"tags": later.tags, "authority": later.authority}
    twin = _saved_copy(fact, public_id=uuid4(), chunk=chunk, start=match.start(), end=match.end(), **labels)
    if twin.state == Memory.State.VALID:
        index.add([twin])
    for ruling in fact.rulings.filter(undone_at=None).order_by("pk"):
        _saved_copy(ruling, public_id=uuid4(), memory=twin)
    for mention in fact.mentions.all():
        _saved_copy(mention, memory=twin)
    for evidence in fact.backs.filter(belief__type=Memory.Type.OBSERVATION, belief__profile_of=None):
        _saved_copy(evidence, fact=twin)


def _saved_copy(row: Any, **changes: Any) -> Any:
    new = copy(row)
    for name, value in {"pk": None, **changes}.items():
        setattr(new, name, value)
    new.save(force_insert=True)
    return new
