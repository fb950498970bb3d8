"""What an engine is told beside a chunk. None of it comes from under other tags."""

import re
from dataclasses import replace
from itertools import islice

from django.db.models import Exists, OuterRef, Q, Subquery

from memory.entities.name_matching import key_of
from memory.formats.conversations import last_question
from memory.models import Alias, Chunk, Entity, Memory, Mention, Part
from memory.retain.chunking import read_segments
from memory.retain.engines.contract import Background, KnownEntity, Passage
from memory.text.segments import MASKED

MAX_BEFORE_LENGTH = 1000  # characters
MAX_METADATA_KEYS, MAX_METADATA_LENGTH = 20, 200
MAX_KNOWN = 12
MAX_WORDS = 100  # with a capital, that are looked up as the start of a name


def added_to(passage: Passage, part: Part, before: str) -> Passage:
    """The passage with its background. `before` is the text of the chunk before it in its document."""
    metadata = islice(part.metadata.items(), MAX_METADATA_KEYS)
    tail = before if len(before) <= MAX_BEFORE_LENGTH else before[-MAX_BEFORE_LENGTH:].partition(" ")[2]
    background = Background(
        before=MASKED.sub("…", tail).strip(),
        metadata={key[:MAX_METADATA_LENGTH]: value[:MAX_METADATA_LENGTH] for key, value in metadata},
        known=_known_entities(part, passage.text),
    )
    return replace(passage, background=background)


def opens_appended_turn(chunk: Chunk, passage: Passage) -> bool:
    return bool(chunk.position and not chunk.start and passage.segments and passage.segments[0].speaker)


def with_question(passage: Passage, before: str) -> Passage:
    """The passage with what it may answer, in a chat that is appended turn by turn."""
    segments = read_segments(before) if "?" in before and not MASKED.search(before) else []
    is_reply = segments and segments[-1].speaker not in ("", passage.segments[0].speaker)
    return replace(passage, asked=last_question(segments[-1])) if is_reply else passage


def text_before(chunk: Chunk) -> str:
    part = chunk.part
    earlier = Chunk.objects.filter(
        part__document=part.document_id,
        part__is_retired=False,
        part__tags=part.tags,
        position=chunk.position - 1,
    )
    return earlier.values_list("text", flat=True).first() or ""


def _known_entities(part: Part, text: str) -> list[KnownEntity]:
    """The entities that the text may name, each with the last fact that gave it its full name."""
    words = dict.fromkeys(
        key_of(word) for word in re.findall(r"\w+", text) if not (word.islower() or word.isdigit())
    )
    is_named = Q(pk__in=[])
    for word in islice(filter(None, words), MAX_WORDS):
        is_named |= Q(key=word) | Q(key__startswith=f"{word} ")
    named = Alias.objects.filter(is_named, bank=part.bank_id).values("entity")
    # A curator may have taken its name from any of its facts.
    private = Mention.objects.filter(entity=OuterRef("entity")).exclude(memory__tags__contained_by=part.tags)
    mentions = Mention.objects.filter(
        Q(name=OuterRef("name")) | Q(~Exists(private), entity__is_curated=True),
        entity=OuterRef("pk"),
        memory__type__in=Memory.FACT_TYPES,
        memory__state=Memory.State.VALID,
        memory__is_overruled=False,
        memory__tags=part.tags,
    )
    last = Subquery(mentions.order_by("-memory").values("memory")[:1])
    entities = Entity.objects.filter(pk__in=named).annotate(fact=last).filter(fact__isnull=False)
    found = list(entities.order_by("-fact", "pk")[:MAX_KNOWN])
    facts = Memory.objects.only("text").in_bulk([entity.fact for entity in found])
    return [KnownEntity(entity, facts[entity.fact]) for entity in found if entity.fact in facts]
