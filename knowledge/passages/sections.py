"""A document's sections: each is a heading and the text down to the next."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from hashlib import sha256

from django.db.models import Q

from knowledge.passages.markup import link_definitions
from memory.formats.front_matter import body_start
from memory.formats.markdown import Heading, read_outline
from memory.index import among
from memory.models import Chunk, Fact, Memory, Part
from memory.retain.chunking import read_segments
from memory.scope import Scope
from memory.text.headings import is_decision_record
from memory.text.segments import Segment

Path = tuple[str, ...]

_outline_of = lru_cache(maxsize=16)(read_outline)  # the pages of one long document are written in a row


@dataclass(eq=False)
class Source:
    """One retained item of a document, read as its author set it out."""

    part: Part
    chunks: list[Chunk]

    @cached_property
    def text(self) -> str:
        return "".join(chunk.text for chunk in self.chunks)

    @cached_property
    def segments(self) -> list[Segment]:
        return read_segments(self.text)

    @cached_property
    def is_json(self) -> bool:
        return self.text.lstrip("\ufeff \r\n\t")[:1] in ("{", "[") and any(
            s.is_json for s in self.segments[:1]
        )

    @cached_property
    def is_chat(self) -> bool:
        return any(segment.speaker for segment in self.segments)

    @cached_property
    def sections(self) -> list["Section"]:
        """In order. The first holds what stands above every heading, and may be empty."""
        outline = [] if self.is_json else _outline_of(self.text)
        if not outline or outline[0].level:
            outline = [Heading(0, 0, body_start(self.text), ()), *outline]
        ends = [*(heading.start for heading in outline[1:]), len(self.text)]
        return [Section(self, heading, end) for heading, end in zip(outline, ends, strict=True)]

    @cached_property
    def title(self) -> str:
        """The heading that all others stand under; blank if there is none."""
        opening, *rest = self.sections
        tops = {section.path[0] for section in self.sections if section.path}
        is_subheading = bool(rest) and rest[0].heading.level > 1 and not opening.path
        has_opening = bool(self.text[opening.heading.end : opening.end].strip())
        return tops.pop() if len(tops) == 1 and not (is_subheading and has_opening) else ""

    @cached_property
    def is_decision_record(self) -> bool:
        return bool(self.title) and is_decision_record([section.inner_path for section in self.sections])

    @cached_property
    def links(self) -> dict[str, tuple[int, str]]:
        return link_definitions(self.text)

    def is_later_than(self, other: "Source") -> bool:
        ours, theirs = self.part.timestamp, other.part.timestamp
        return ours is not None and (theirs is None or ours > theirs)

    def is_later_edition_of(self, other: "Source") -> bool:
        has_same_title = bool(self.title) and self.title.casefold() == other.title.casefold()
        return has_same_title and self.is_later_than(other) and not self.is_chat  # mails share a subject

    def section_of(self, fact: Memory) -> "Section":
        start = place_of(fact)[0]
        return next((section for section in self.sections if start < section.end), self.sections[-1])


@dataclass(eq=False)
class Section:
    source: Source
    heading: Heading
    end: int
    facts: list[Memory] = field(default_factory=list)  # in order, once `load_facts` has run
    link_facts: list[Memory] = field(default_factory=list)  # those that define its source's links

    @property
    def path(self) -> Path:
        return self.heading.path

    @property
    def inner_path(self) -> Path:
        """Its headings below the title."""
        return self.path[bool(self.source.title) :]

    @property
    def length(self) -> int:
        return self.end - self.heading.end

    def ancestor(self, depth: int) -> "Section":
        """The section whose heading is the last of the first `depth` above this one."""
        above = self.source.sections[: self.source.sections.index(self) + 1]
        return next((other for other in reversed(above) if other.path == self.path[:depth]), self)

    def with_subsections(self) -> list["Section"]:
        return [
            other
            for other in self.source.sections
            if other.inner_path[: len(self.inner_path)] == self.inner_path
        ]


def digest_of_path(inner_path: Iterable[str]) -> str:
    """What a page knows a section by. It holds no text, and outlasts a new title."""
    return sha256(json.dumps([name.casefold() for name in inner_path]).encode()).hexdigest()


def place_of(fact: Memory) -> tuple[int, int]:
    """Where a fact's quote stands in its part's text."""
    return fact.source.start + fact.start, fact.source.start + fact.end


def read_sources(scope: Scope, parts: Q) -> dict[int, Source]:
    """The current parts that meet a condition and that the scope may see, in order, by their keys."""
    rows = Part.objects.filter(parts, scope.tags(), bank=scope.bank, is_retired=False).select_related(
        "document"
    )
    found = list(rows.order_by("document", "start"))
    chunks = defaultdict(list)
    for chunk in Chunk.objects.filter(among([part.pk for part in found], "part")):
        chunks[chunk.part_id].append(chunk)
    return {part.pk: Source(part, chunks[part.pk]) for part in found if chunks[part.pk]}


def load_facts(sections: Iterable[Section]) -> None:
    """Give these sections their facts, with those that a person has rejected."""
    by_source = defaultdict(list)
    for section in sections:
        by_source[section.source].append(section)
    for source, own in by_source.items():
        links = [(place, place + 1) for place, _ in source.links.values()]
        spans = [*links, *((section.heading.start, section.end) for section in own)]
        chunks = [chunk.pk for chunk in source.chunks if _overlaps(chunk.start, len(chunk.text), spans)]
        rows = Fact.objects.filter(among(chunks, "chunk"), chunk__part=source.part).with_source()
        facts = sorted(rows.exclude(state=Memory.State.RETIRED), key=lambda fact: (place_of(fact), fact.pk))
        defining = [fact for fact in facts if _overlaps(place_of(fact)[0], fact.end - fact.start, links)]
        for section in own:
            start = section.heading.start if section.heading.level else section.heading.end
            section.facts = [
                fact for fact in facts if start < place_of(fact)[1] and place_of(fact)[0] < section.end
            ]
            section.link_facts = defining


def _overlaps(start: int, length: int, spans: list[tuple[int, int]]) -> bool:
    return any(first < start + length and start < last for first, last in spans)
