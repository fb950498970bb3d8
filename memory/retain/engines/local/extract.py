"""Extract facts: the source's own sentences, made to stand alone."""

import re
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from textwrap import dedent
from typing import TYPE_CHECKING

from banks.models import Bank
from memory.entities.recognition import PERSON, Name, NameFinder
from memory.inference import parse
from memory.models import Memory
from memory.retain.engines.contract import DraftFact, Passage
from memory.retain.engines.local import pronouns, voice
from memory.text import additions, causes, dating, sentences
from memory.text.layout import Layout
from memory.text.segments import MappedText, Segment, cells_of
from memory.text.speakers import Speakers

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

MAX_SHORT_ITEM_LENGTH = 60  # a list of such items is one fact
MAX_SHORT_LIST_LENGTH = 400
STAGE_DIRECTION = re.compile(r"\[([a-z]+s [^\[\]]+)\]")  # a transcript's "[opens the door]"


@dataclass(frozen=True)
class ParsedSegment:
    segment: Segment
    plain: MappedText
    doc: "Doc"
    referents: dict[int, pronouns.Referent] = field(default_factory=dict)

    def sentences(self) -> list["Span"]:
        unbroken = self.segment.unbreakable_spans()
        return sentences.sentences(
            self.doc, lambda place: not any(self.plain.offsets[place] in span for span in unbroken)
        )

    def span(self, words: "Span") -> tuple[int, int]:
        return self.plain.span(words.start_char, words.start_char + len(words.text.rstrip()))


def extract(bank: Bank, passages: list[Passage]) -> list[list[DraftFact]]:
    """The drafts of each passage. All passages are parsed together."""
    plains = [[segment.plain() for segment in passage.segments] for passage in passages]
    docs = parse([plain.text for texts in plains for plain in texts])
    finder, in_order = NameFinder.of(bank, docs), iter(docs)
    drafts = []
    for passage, texts in zip(passages, plains, strict=True):
        parsed = [ParsedSegment(*pair, next(in_order)) for pair in zip(passage.segments, texts, strict=True)]
        drafts.append(LocalExtraction(passage, Speakers.of(bank, passage.context), finder).facts(parsed))
    return drafts


class LocalExtraction:
    def __init__(self, passage: Passage, speakers: Speakers, finder: NameFinder) -> None:
        self.passage, self.speakers, self.finder = passage, speakers, finder
        self.referents = pronouns.Referents(finder)
        self.drafts: list[DraftFact] = []
        self.statements: dict[int, Span] = {}  # by the index of their drafts
        self.question: DraftFact | None = None  # the last that was asked, until it is answered

    def facts(self, parsed: list[ParsedSegment]) -> list[DraftFact]:
        # A document's lead-in is a fact too, so that a page which shows it can cite it.
        leads = {piece.segment.lead for piece in parsed if piece.segment.speaker}
        worded = [piece for piece in parsed if re.search(r"\w", piece.plain.text)]
        # A heading or a lead-in is said by each fact beneath it.
        said = [piece for piece in worded if piece.segment.kind != "heading"]
        said = [piece for piece in said if f"{piece.plain.text.strip().rstrip(':')}:" not in leads]
        for _, run in groupby(
            said, lambda piece: (piece.segment.kind, piece.segment.group, piece.segment.lead)
        ):
            group = list(run)
            if _is_short_list(group):
                self.add_whole(group, Layout("list", cells=[piece.plain.text.strip() for piece in group]))
            else:
                for piece in group:
                    self.add_segment(piece, leads)
        if not said:  # headings alone, or symbols
            for piece in parsed:
                self.add_whole([piece], Layout("field", piece.plain.text.strip()))
        for draft, following in pairwise(self.drafts):
            if following.layout.lead == f"{draft.layout.body.rstrip(':')}:":
                draft.is_lasting = False  # what it leads in says it too
        self.link_named_causes()
        return self.drafts

    def add_segment(self, parsed: ParsedSegment, leads: set[str]) -> None:
        segment, text = parsed.segment, parsed.plain.text
        if segment.kind == "row":
            cells = cells_of(segment.decoded().text)
            header = [*segment.header, *[""] * (len(cells) - len(segment.header))]
            self.add_whole([parsed], Layout("row", header=header, cells=cells))
        elif segment.kind == "code":
            self.add_whole([parsed], Layout("code", dedent(text).strip("\r\n")))
        elif segment.kind == "field":
            self.add_whole([parsed], Layout("field", text.strip())).is_lasting = " " in text.strip()
        else:
            self.add_prose(parsed, leads)

    def add_whole(self, group: list[ParsedSegment], layout: Layout) -> DraftFact:
        """Add a list, a row, a field or code as one fact, in its speaker's own words."""
        first = group[0].segment
        docs = [parsed.doc for parsed in group if parsed.segment.kind != "code"]
        names = [name for doc in docs for name in self.finder.names_in(doc[:])]
        span = first.start, group[-1].segment.end
        draft = self.add(first, layout, span, names, has_speaker=bool(first.speaker))
        if draft.speaker:
            layout.lead = f"{voice.capitalised(draft.speaker)}: {layout.lead}".strip()
        if layout.kind != "code" and (
            times := dating.times_in(layout.statement, first, self.passage.said_at)
        ):
            draft.occurred = times[0].period
        return draft

    def add_prose(self, parsed: ParsedSegment, leads: set[str]) -> None:
        segment, found = parsed.segment, parsed.sentences()
        speaker, listener = self.speaker_and_listener(segment)
        for sentence in found:
            parsed.referents.update(self.referents.read(sentence, speaker, listener))
        if segment.kind == "item" and len(parsed.plain.text) <= sentences.MAX_JOINED_LENGTH:
            self.add_statement(parsed, parsed.doc[:])
            return
        question = self.question_answered_by(segment)
        if question and sentences.is_bare_answer(found[0], segment.in_reply_to):
            answer = found.pop(0)
            draft = self.add_sentence(parsed, answer)
            said = self.with_dates(answer.text.strip(), answer, segment, draft)
            draft.layout.body = f'Asked "{segment.in_reply_to}", {speaker} answered: {said}'
            _absorb_question(draft, question)
            question = None
        kept = [sentence for sentence in found if sentence.text.strip() not in leads]
        if segment.speaker or not segment.headings:
            present = f"{speaker} {listener}".split()
            kept = [sentence for sentence in kept if not sentences.is_small_talk(sentence, present)]
        is_open = bool(sentences.OPEN_QUESTION.match(segment.in_reply_to))
        for number, story in enumerate(sentences.join_dependent(kept, parsed.referents.keys())):
            draft = self.add_statement(parsed, story)
            if question and is_open and not number and sentences.points_back(story, parsed.referents):
                draft.layout.body += f' (In answer to "{segment.in_reply_to}")'
                _absorb_question(draft, question)

    def question_answered_by(self, segment: Segment) -> DraftFact | None:
        """The question of the turn before, for the first words of this one."""
        question = self.question
        if not (question and segment.speaker and question.speaker != self.speaker_and_listener(segment)[0]):
            return None
        self.question = None
        return question if segment.in_reply_to else None

    def add_statement(self, parsed: ParsedSegment, statement: "Span") -> DraftFact:
        before, clause = len(self.drafts) - 1, causes.causing_clause(statement)
        draft = self.add_sentence(parsed, statement)
        if sentences.is_question(statement):
            self.question = draft
            return draft
        self.statements[before + 1] = statement
        if clause:
            draft.cause = len(self.drafts)
            cause = self.add_sentence(parsed, clause)
            # The whole statement says it too, and one observation is enough.
            cause.is_lasting, cause.cue = False, ""
            cause.layout.kind, cause.layout.body = "sentence", f"{voice.capitalised(cause.layout.body)}."
        elif causes.is_consequence(statement) and before in self.statements:
            draft.cause = before
        return draft

    def link_named_causes(self) -> None:
        """Link a fact that says "due to the storm" to the nearest other fact that tells of a storm."""
        for number, statement in self.statements.items():
            if self.drafts[number].cause is None and (noun := causes.causing_noun(statement)):
                telling = [
                    other
                    for other, words in self.statements.items()
                    if other != number
                    and any(token.lemma_.lower() == noun for token in words)
                    and causes.causing_noun(words) != noun
                ]
                self.drafts[number].cause = min(telling, key=lambda other: abs(other - number), default=None)

    def add_sentence(self, parsed: ParsedSegment, sentence: "Span") -> DraftFact:
        segment = parsed.segment
        has_speaker = bool(segment.speaker or (self.speakers.narrator and voice.first_person(sentence)))
        edits = pronouns.named(sentence, parsed.referents)
        names = self.finder.names_in(sentence)
        referents = (parsed.referents[at] for at in edits if at in parsed.referents)
        names += [Name(referent.name, PERSON) for referent in referents if _is_proper(referent)]
        layout = Layout("item" if segment.kind == "item" else "sentence")
        draft = self.add(segment, layout, parsed.span(sentence), names, has_speaker=has_speaker)
        text = self.in_third_person(segment, sentence, edits) if has_speaker else voice.apply(sentence, edits)
        layout.body = self.with_dates(text, sentence, segment, draft)
        if layout.kind == "sentence" and not has_speaker and not sentences.has_clause(sentence):
            layout.kind = "sentence" if text.endswith((".", "!", "?", "。")) else "field"
        if segment.speaker:
            draft.is_lasting = not (sentences.is_question(sentence) or sentences.is_reaction(sentence))
            draft.cue = segment.in_reply_to
            listener = self.speaker_and_listener(segment)[1]
            if listener[:1].isupper() and listener in layout.body:
                draft.names.append(Name(listener, PERSON))
        return draft

    def in_third_person(self, segment: Segment, sentence: "Span", edits: voice.Edits) -> str:
        speaker, listener = self.speaker_and_listener(segment)
        if sentences.is_question(sentence):
            asked = f"{speaker} asked {listener}".strip()
            question = voice.apply(sentence, edits | voice.drop_vocatives(sentence, listener))
            return voice.capitalised(f"{asked}: {voice.without_opener(question)}")
        own = voice.of_speaker(sentence, speaker)
        edits = edits | own | voice.of_listener(sentence, listener)
        text = voice.without_opener(voice.apply(sentence, edits))
        if action := STAGE_DIRECTION.fullmatch(text):
            text = f"{speaker} {action[1]}."
        elif not own and not text.startswith(f"{speaker}'s"):
            text = f"{speaker}: {text}"
        return voice.capitalised(text)

    def with_dates(self, text: str, sentence: "Span", segment: Segment, draft: DraftFact) -> str:
        """Follow "yesterday" with the day that it was, and give the draft its time."""
        times = dating.times_told(sentence, segment, self.passage.said_at)
        in_lead = dating.times_in(draft.layout.lead, segment, self.passage.said_at)
        draft.occurred = next((time.period for time in (*times, *in_lead)), None)
        return additions.with_dates(text, times)

    def add(
        self, segment: Segment, layout: Layout, span: tuple[int, int], names: list[Name], *, has_speaker: bool
    ) -> DraftFact:
        layout.headings, layout.lead = list(segment.headings), segment.lead
        speaker, listener = self.speaker_and_listener(segment) if has_speaker else ("", "")
        names = [_full_name(name, speaker, listener) for name in names]
        if speaker[:1].isupper():
            names = [Name(speaker, PERSON), *names]
        is_agent = has_speaker and self.speakers.is_agent(segment)
        kind = Memory.Type.EXPERIENCE if is_agent else Memory.Type.WORLD
        self.drafts.append(DraftFact(layout, *span, type=kind, speaker=speaker, names=names))
        return self.drafts[-1]

    def speaker_and_listener(self, segment: Segment) -> tuple[str, str]:
        speaker = segment.speaker or self.speakers.narrator
        return self.speakers.name(speaker), self.speakers.name(segment.listener)


def _absorb_question(answer: DraftFact, question: DraftFact) -> None:
    """Stretch an answer's span and names over its question, which its text now repeats."""
    answer.start, answer.cue, answer.names = question.start, "", answer.names + question.names[1:]


def _is_proper(referent: pronouns.Referent) -> bool:
    is_capitalised = referent.word[0].isupper()
    return referent.pronoun != "they" and is_capitalised and referent.name.startswith(referent.word)


def _full_name(name: Name, *present: str) -> Name:
    """The full name of whoever is present, where `name` is short for it."""
    fuller = (person for person in present if len(name.text) > 1 and person.startswith(name.text))
    return next((Name(person, PERSON) for person in fuller), name)


def _is_short_list(group: list[ParsedSegment]) -> bool:
    lengths = [len(piece.plain.text) for piece in group]
    is_list = group[0].segment.kind == "item" and len(group) > 1 and bool(group[0].segment.lead)
    return is_list and max(lengths) <= MAX_SHORT_ITEM_LENGTH and sum(lengths) <= MAX_SHORT_LIST_LENGTH
