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
    document_id = fact.source.part.document.public_id
    return Quote(memory_id=fact.public_id, document_id=document_id, start=start, end=end, quote=fact.quote)


def fact_keys_behind(scope: Scope, beliefs: Iterable[Memory]) -> dict[int, list[int]]:
    """For each belief's key, the keys of its valid facts that the scope may see."""
    wording = {memory.pk: Layout.of(memory).text for memory in beliefs}
    behind: dict[int, list[int]] = {key: [] for key in wording}
    if not wording:
        return behind
    # An observation that tells of an earlier state also rests on the facts of that state.
    is_cited = Q(supports=True) | Q(belief__type=Memory.Type.OBSERVATION)
    rows = Evidence.objects.filter(
        scope.tags("fact__tags"), is_cited, among(wording, "belief"), fact__state=Memory.State.VALID
    ).order_by("-supports", "pk")
    for belief, fact, text in rows.values_list("belief", "fact", "fact__text"):
        # The fact whose words a belief uses comes first.
        behind[belief].insert(0 if text == wording[belief] else len(behind[belief]), fact)
    return behind


def facts_behind(scope: Scope, memories: Iterable[Memory]) -> dict[int, list[Memory]]:
    """For each memory's key, its facts, with their sources. A fact stands behind itself."""
    memories = list(memories)
    behind = defaultdict(list, {memory.pk: [memory] for memory in memories if memory.is_fact})
    keys = fact_keys_behind(scope, (memory for memory in memories if not memory.is_fact))
    if wanted := {key for fact_keys in keys.values() for key in fact_keys}:
        facts = {memory.pk: memory for memory in Memory.objects.filter(among(wanted)).with_source()}
        for belief, fact_keys in keys.items():
            behind[belief] = [facts[key] for key in fact_keys if key in facts]
    return behind
