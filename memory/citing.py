"""From a memory to the exact words that it rests on."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from django.db.models import Q
from pydantic import BaseModel

from memory.layout import Layout
from memory.models import Evidence, Memory
from memory.scope import Scope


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


def facts_behind(scope: Scope, memories: Iterable[Memory]) -> dict[int, list[Memory]]:
    """For each memory's key, its valid facts that the scope may see. A fact stands behind itself."""
    behind: dict[int, list[Memory]] = defaultdict(list)
    wording = {}
    for memory in memories:
        if memory.is_fact:
            behind[memory.pk].append(memory)
        else:
            wording[memory.pk] = Layout.of(memory).text
    if wording:
        # An observation that tells of an earlier state also rests on the facts of that state.
        is_said = Q(supports=True) | Q(belief__type=Memory.Type.OBSERVATION)
        rows = Evidence.objects.filter(
            scope.tags("fact__tags"), is_said, belief__in=wording, fact__state=Memory.State.VALID
        ).order_by("-supports", "pk")
        for row in rows.select_related("fact__chunk__part__document").defer("fact__embedding"):
            facts = behind[row.belief_id]
            # The fact whose words a belief uses comes first.
            facts.insert(0 if row.fact.text == wording[row.belief_id] else len(facts), row.fact)
    return behind
