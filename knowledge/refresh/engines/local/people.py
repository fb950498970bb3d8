"""A page about a person takes only what names them."""

from knowledge.passages.blocks import SourceBlock
from knowledge.passages.sections import place_of
from knowledge.refresh.relevance import topic_terms
from memory.index import among
from memory.models import Entity, Memory, Mention
from memory.text.layout import Layout
from memory.text.segments import Segment, plain_text
from memory.text.terms import terms_of


def facts_naming_person(question: str, facts: list[Memory]) -> set[Memory]:
    """Those that name the person who is the question's whole topic. None do, if its topic is another."""
    topic = set(topic_terms(question))
    mentions = Mention.objects.filter(
        among([fact.pk for fact in facts], "memory"), entity__kind=Entity.Kind.PERSON
    )
    keys = {
        key for name, key in mentions.values_list("entity__name", "memory") if set(terms_of(name)) == topic
    }
    return (
        {fact for fact in facts if fact.pk in keys or topic <= set(terms_of(f"{fact.speaker} {fact.text}"))}
        if keys
        else set()
    )


def mentioning(blocks: list[SourceBlock], hits: set[Memory]) -> tuple[list[SourceBlock], set[int]]:
    """The blocks with these facts or their lead-ins, and the keys of those blocks' other items and rows."""
    own = [fact for block in blocks for fact in block.facts if fact in hits]
    leads = {Layout.of(fact).lead.rstrip(":") for fact in own} - {""}
    segments = blocks[0].section.source.segments if own else []
    whole = [segment for segment in segments if any(_is_in(fact, segment) for fact in own)]

    def is_wanted(fact: Memory) -> bool:
        is_lead = plain_text(fact.quote).rstrip(":.").endswith(tuple(leads))
        return is_lead or any(_is_in(fact, segment) for segment in whole)

    kept = [block for block in blocks if any(map(is_wanted, block.facts))]
    naming = [block for block in kept if not hits.isdisjoint(block.facts)]
    return kept, {fact.pk for block in naming for fact in block.facts if not is_wanted(fact)}


def _is_in(fact: Memory, segment: Segment) -> bool:
    start, end = place_of(fact)
    return start < segment.end and segment.start < end
