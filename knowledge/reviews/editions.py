"""Find what a document's new edition says in place of a sentence that a pinned block rests on.

That the source itself has changed is reason enough for a challenge, whether or not a judge sees a conflict.
"""

from collections.abc import Iterator

from django.db.models import QuerySet

from knowledge.pages.restatements import restatements, with_restatements
from knowledge.pages.revisions import NewBlock, facts_stated
from knowledge.reviews.claims import Dispute, nearest_claim
from memory.inference import embed
from memory.models import Fact, Memory
from memory.text.layout import Layout
from memory.text.terms import normalised_words

MIN_REWRITING_COSINE = 0.6
MAX_COMPARED = 200


def rewritten_at_source(blocks: list[NewBlock], new_facts: QuerySet[Fact]) -> Iterator[Dispute]:
    for block in blocks:
        retired = Fact.objects.filter(pk__in=facts_stated([block]), state=Memory.State.RETIRED)
        kept = restatements(retired.values_list("pk", flat=True))
        for old in (fact for fact in retired.with_source() if fact not in kept):
            new = _rewriting_of(old, new_facts)
            claim = nearest_claim(block, Layout.of(old).statement) if new else None
            if (
                new
                and claim
                and normalised_words(claim.layout.statement) != normalised_words(Layout.of(new).statement)
            ):
                yield Dispute(claim, new)


def _rewriting_of(old: Memory, new_facts: QuerySet[Fact]) -> Memory | None:
    """The new sentence under the same heading that is most like it, if any is."""
    neighbours = with_restatements(old.source.facts.values_list("pk", flat=True))
    same_document = new_facts.filter(chunk__part__document=old.source.part.document_id)
    heading = Layout.of(old).headings[-1:]
    if heading:
        same_document = same_document.filter(layout__headings__contains=heading)
    others = same_document.exclude(pk__in=neighbours).select_related("chunk__part__document")
    if not (new := list(others[:MAX_COMPARED])):
        return None
    ours, *theirs = embed([Layout.of(fact).statement for fact in (old, *new)])
    cosines = {fact: float(ours @ vector) for fact, vector in zip(new, theirs, strict=True)}
    best = max(new, key=cosines.__getitem__)
    return best if cosines[best] >= MIN_REWRITING_COSINE else None
