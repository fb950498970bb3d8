"""Find facts from recalled memories that an agent pasted into a retained prompt. They are no evidence."""

import re

from memory.models import Chunk, Memory, Part

TAG = "hindsight_memories"
RECALLED = re.compile(rf"<{TAG}>(?:(?!<{TAG}>).)*?<\\?/{TAG}>", re.DOTALL)


def pasted_facts(facts: list[Memory]) -> list[int]:
    """The keys of the valid facts that come from within a block of recalled memories."""
    facts = [fact for fact in facts if fact.state == Memory.State.VALID]
    part_keys = {fact.source.part_id for fact in facts}
    opening = Chunk.objects.filter(part__in=part_keys, text__contains=f"<{TAG}>")
    parts = Part.objects.filter(pk__in=set(opening.values_list("part", flat=True)))
    blocks = {part.pk: [range(*match.span()) for match in RECALLED.finditer(part.text())] for part in parts}
    return [
        fact.pk
        for fact in facts
        if any(fact.source.start + fact.start in block for block in blocks.get(fact.source.part_id, []))
    ]
