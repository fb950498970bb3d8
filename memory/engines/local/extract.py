"""Extract facts: the source's own sentences, made to stand alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from banks.models import Bank
from memory.engines.contract.extract import DraftFact, Name, Passage
from memory.engines.local import sentences, voice
from memory.engines.local.names import names_in
from memory.inference import parse
from memory.layout import Layout
from memory.models import Entity, Memory
from memory.segments import Plain, Segment, cells_of
from memory.times import find_times

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

SHORT_ITEM = 60  # characters; a list of such items is one fact
SHORT_LIST = 400
AGENT_ROLES = {"assistant", "ai", "agent", "bot", "model"}
USER_ROLES = {"user", "human"}


@dataclass(frozen=True)
class Parsed:
    segment: Segment
    plain: Plain
    doc: "Doc"


def extract(bank: Bank, passages: list[Passage]) -> list[list[DraftFact]]:
    plains = [[segment.plain() for segment in passage.segments] for passage in passages]
    docs = iter(parse([plain.text for each in plains for plain in each]))
    return [
        Extraction(bank, passage).facts(
            [Parsed(segment, plain, next(docs)) for segment, plain in zip(passage.segments, its, strict=True)]
        )
        for passage, its in zip(passages, plains, strict=True)
    ]


@dataclass(frozen=True)
class Extraction:
    bank: Bank
    passage: Passage

    def facts(self, parsed: list[Parsed]) -> list[DraftFact]:
        leads = {each.segment.lead for each in parsed}
        worded = [
            each for each in parsed if each.segment.kind != "heading" and re.search(r"\w", each.plain.text)
        ]
        # A lead-in is said by each fact that it leads to.
        worded = [each for each in worded if f"{each.plain.text.strip().rstrip(':')}:" not in leads]
        drafts: list[DraftFact] = []
        for _, run in groupby(
            worded, lambda each: (each.segment.kind, each.segment.group, each.segment.lead)
        ):
            group = list(run)
            if _is_short_list(group):
                drafts.append(
                    self.whole(group, Layout("list", cells=[each.plain.text.strip() for each in group]))
                )
                continue
            for each in group:
                drafts += self.of_segment(each, leads)
        if not worded:  # headings alone, or symbols
            drafts += [self.whole([each], Layout("field", each.plain.text.strip())) for each in parsed]
        return drafts

    def of_segment(self, parsed: Parsed, leads: set[str]) -> Iterator[DraftFact]:
        segment = parsed.segment
        if segment.kind == "row":
            yield self.whole(
                [parsed], Layout("row", header=list(segment.header), cells=cells_of(segment.source))
            )
        elif segment.kind == "code":
            yield self.whole([parsed], Layout("code", parsed.plain.text.strip("\r\n")))
        elif segment.kind == "item" and len(parsed.plain.text) <= sentences.LONGEST_STORY:
            yield self.of_sentence(parsed, parsed.doc[:])
        else:
            kept = [each for each in sentences.sentences(parsed.doc) if each.text.strip() not in leads]
            if segment.speaker or not segment.headings:
                people = set(f"{segment.speaker} {segment.listener}".lower().split())
                kept = [each for each in kept if not sentences.is_small_talk(each, people)]
            yield from (self.of_sentence(parsed, story) for story in sentences.stories(kept))

    def whole(self, group: list[Parsed], layout: Layout) -> DraftFact:
        first = group[0].segment
        names = [name for each in group if each.segment.kind != "code" for name in names_in(each.doc[:])]
        return self.draft(first, layout, (first.start, group[-1].segment.end), names)

    def of_sentence(self, parsed: Parsed, sentence: "Span") -> DraftFact:
        segment = parsed.segment
        text = self.spoken(segment, sentence) if segment.speaker else sentence.text.strip()
        layout = Layout("item" if segment.kind == "item" else "sentence", self.dated(text))
        if layout.kind == "sentence" and not segment.speaker and not sentences.has_clause(sentence):
            layout.kind = "sentence" if text.endswith((".", "!", "?", "。")) else "field"
        end = sentence.start_char + len(sentence.text.rstrip())
        draft = self.draft(segment, layout, parsed.plain.span(sentence.start_char, end), names_in(sentence))
        if segment.speaker:
            draft.is_lasting = not (sentences.is_question(sentence) or sentences.is_reaction(sentence))
            draft.cue = segment.follows if segment.follows.endswith("?") else ""
        return draft

    def spoken(self, segment: Segment, sentence: "Span") -> str:
        speaker, listener = self.person(segment.speaker), self.person(segment.listener)
        if sentences.is_question(sentence):
            text = f"{speaker} asked: {voice.without_opener(sentence.text.strip(), listener)}"
        else:
            text = voice.apply(sentence, voice.third_person(sentence, speaker, listener))
            text = voice.without_opener(text, listener)
            if speaker.lower() not in text.lower():
                text = f"{speaker}: {text}"
        return text[0].upper() + text[1:]

    def dated(self, text: str) -> str:
        """Follow "yesterday" with the day that it was."""
        for found in reversed(find_times(text, self.passage.said_at)):
            if found.is_relative and not found.period.label.startswith(text[found.start : found.end]):
                text = f"{text[: found.end]} ({found.period.label}){text[found.end :]}"
        return text

    def draft(self, segment: Segment, layout: Layout, span: tuple[int, int], names: list[Name]) -> DraftFact:
        layout.headings, layout.lead = list(segment.headings), segment.lead
        times = [] if layout.kind == "code" else find_times(layout.statement, self.passage.said_at)
        speaker = self.person(segment.speaker)
        if speaker[:1].isupper():
            names = [Name(speaker, Entity.Kind.PERSON), *names]
        return DraftFact(
            layout,
            *span,
            type=Memory.Type.EXPERIENCE if self.is_agent(segment.speaker) else Memory.Type.WORLD,
            speaker=speaker,
            names=names,
            occurred=times[0].period if times else None,
        )

    def is_agent(self, label: str) -> bool:
        return label.lower() in AGENT_ROLES or label.lower() == self.bank.name.lower()

    def person(self, label: str) -> str:
        """Who a speaker's label stands for. A bank that was given no name has its id, which is nobody's."""
        if label.lower() in AGENT_ROLES:
            return self.bank.name if self.bank.name != self.bank.public_id else "the assistant"
        return "the user" if label.lower() in USER_ROLES else label


def _is_short_list(group: list[Parsed]) -> bool:
    lengths = [len(each.plain.text) for each in group]
    is_list = group[0].segment.kind == "item" and len(group) > 1 and bool(group[0].segment.lead)
    return is_list and max(lengths) <= SHORT_ITEM and sum(lengths) <= SHORT_LIST
