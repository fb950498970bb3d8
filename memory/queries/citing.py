"""From a memory to the exact words that it rests on."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q
from pydantic import BaseModel

from memory.index import among
from memory.models import Evidence, Memory
from memory.scope import Scope
from memory.text.layout import Layout


class Quote(BaseModel):
    """`quote` is the document's `original_text[start:end]`."""

    memory_id: UUID
    document_id: str
    start: int
    end: int
    quote: str


def quote_of(fact: Memory) -> Quote:
    start, end = fact.span
    document = fact.source.part.document
    return Quote(
        memory_id=fact.public_id, document_id=document.public_id, start=start, end=end, quote=fact.quote
    )


def keys_behind(scope: Scope, beliefs: Iterable[Memory]) -> dict[int, list[int]]:
    """For each belief's key, the keys of its valid facts that the scope may see."""
    wording = {each.pk: Layout.of(each).text for each in beliefs}
    behind: dict[int, list[int]] = {key: [] for key in wording}
    if not wording:
        return behind
    # An observation that tells of an earlier state also rests on the facts of that state.
    is_said = Q(supports=True) | Q(belief__type=Memory.Type.OBSERVATION)
    rows = Evidence.objects.filter(
        scope.tags("fact__tags"), is_said, among(wording, "belief"), fact__state=Memory.State.VALID
    ).order_by("-supports", "pk")
    for belief, fact, text in rows.values_list("belief", "fact", "fact__text"):
        # The fact whose words a belief uses comes first.
        behind[belief].insert(0 if text == wording[belief] else len(behind[belief]), fact)
    return behind


def facts_behind(scope: Scope, memories: Iterable[Memory]) -> dict[int, list[Memory]]:
    """For each memory's key, its facts, with their sources. A fact stands behind itself."""
    memories = list(memories)
    behind = defaultdict(list, {each.pk: [each] for each in memories if each.is_fact})
    keys = keys_behind(scope, (each for each in memories if not each.is_fact))
    if wanted := {key for its in keys.values() for key in its}:
        facts = {each.pk: each for each in Memory.objects.filter(among(wanted)).with_source()}
        behind.update({belief: [facts[key] for key in its if key in facts] for belief, its in keys.items()})
    return behind
