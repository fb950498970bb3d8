"""Make draft facts of a passage's words: with their speaker, names, time and cause."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memory.entities.recognition import CONCEPT, PERSON, Name, NameFinder
from memory.formats.conversations import UNKNOWN_ROLE
from memory.models import Memory
from memory.retain.engines.contract import DraftFact, Passage
from memory.retain.engines.local import pronouns, voice
from memory.text import additions, causes, dating, sentences
from memory.text.language import is_english
from memory.text.layout import Layout
from memory.text.segments import MappedText, Segment
from memory.text.speakers import Speakers

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span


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


class Drafts:
    def __init__(self, passage: Passage, speakers: Speakers, finder: NameFinder) -> None:
        self.passage, self.speakers, self.finder = passage, speakers, finder
        self.made: list[DraftFact] = []
        self.statements: dict[int, Span] = {}  # by the index of their drafts
        self.withdrawn: set[int] = set()  # the same indexes

    def finish(self) -> list[DraftFact]:
        self.link_named_causes()
        kept = [number for number in range(len(self.made)) if number not in self.withdrawn]
        places: dict[int | None, int] = {number: place for place, number in enumerate(kept)}
        for draft in self.made:
            draft.cause = places.get(draft.cause)
        return [self.made[number] for number in kept]

    def withdraw(self, draft: DraftFact) -> None:
        self.withdrawn.add(next(number for number, made in enumerate(self.made) if made is draft))

    def add_statement(
        self, parsed: ParsedSegment, quote: "Span", words: "Span | None" = None, *, is_lasting: bool = True
    ) -> DraftFact:
        """Add a sentence, and its cause. `words` are the quote with its subject put back, or corrected."""
        number, draft = len(self.made), self.add_sentence(parsed, quote, words, is_lasting=is_lasting)
        if not is_lasting or sentences.is_question(quote):
            return draft
        self.statements[number] = quote
        if words is None and (clause := causes.causing_clause(quote)):
            draft.cause = len(self.made)
            cause = self.add_sentence(parsed, clause)
            cause.is_lasting = False  # the whole statement says it too, and one observation is enough
            cause.layout.kind, cause.layout.body = "sentence", f"{voice.capitalised(cause.layout.body)}."
        elif causes.is_consequence(quote) and number - 1 in self.statements:
            draft.cause = number - 1
        return draft

    def add_sentence(
        self, parsed: ParsedSegment, quote: "Span", words: "Span | None" = None, *, is_lasting: bool = True
    ) -> DraftFact:
        segment, sentence = parsed.segment, words or quote
        has_speaker = bool(segment.speaker or (self.speakers.narrator and voice.first_person(sentence)))
        edits = {} if words else pronouns.named(sentence, parsed.referents)
        names = self.finder.names_in(sentence)
        referents = (parsed.referents[at] for at in edits if at in parsed.referents)
        names += [Name(referent.name, PERSON) for referent in referents if _is_proper(referent)]
        layout = Layout("item" if segment.kind == "item" else "sentence")
        draft = self.add(segment, layout, parsed.span(quote), names, has_speaker=has_speaker)
        draft.is_lasting = is_lasting
        if has_speaker:
            layout.body = self.with_dates(
                self.spoken(segment, sentence, edits, draft), sentence, segment, draft
            )
        else:
            layout.body = self.with_dates(voice.apply(sentence, edits), sentence, segment, draft)
            if layout.kind == "sentence" and not sentences.has_clause(sentence):
                layout.kind = (
                    "sentence" if sentence.text.rstrip().endswith((".", "!", "?", "。")) else "field"
                )
        return draft

    def spoken(self, segment: Segment, sentence: "Span", edits: voice.Edits, draft: DraftFact) -> str:
        speaker, listener = self.speaker_and_listener(segment)
        if sentences.is_question(sentence) and not (draft.is_lasting and segment.speaker):
            is_between_people = self.speakers.is_between_people(segment)
            if listener[:1].isupper() and is_between_people:
                draft.names.append(Name(listener, PERSON))
            return voice.as_question(sentence, speaker, listener, edits, names_listener=is_between_people)
        # The "I" of a what-if or a draft need not be the speaker, and "I'm Ana" must not become "Ana is Ana".
        may_reword = (
            draft.is_lasting and speaker.lower() not in sentence.text.lower() and is_english(sentence.doc)
        )
        return voice.as_statement(sentence, speaker, listener, edits, may_reword=may_reword)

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
        if speaker and not speaker.startswith("the "):  # "the user" is no name, but "omar" is
            names = [Name(speaker, CONCEPT if segment.role == UNKNOWN_ROLE else PERSON), *names]
        is_agent = has_speaker and self.speakers.is_agent(segment)
        kind = Memory.Type.EXPERIENCE if is_agent else Memory.Type.WORLD
        self.made.append(DraftFact(layout, *span, type=kind, speaker=speaker, names=names))
        return self.made[-1]

    def link_named_causes(self) -> None:
        """Link a fact that says "due to the storm" to the nearest other fact that tells of a storm."""
        for number, statement in self.statements.items():
            if self.made[number].cause is None and (noun := causes.causing_noun(statement)):
                telling = [
                    other
                    for other, words in self.statements.items()
                    if other != number
                    and any(token.lemma_.lower() == noun for token in words)
                    and causes.causing_noun(words) != noun
                ]
                self.made[number].cause = min(telling, key=lambda other: abs(other - number), default=None)

    def speaker_and_listener(self, segment: Segment) -> tuple[str, str]:
        speaker = segment.speaker or self.speakers.narrator
        return self.speakers.name(speaker), self.speakers.name(segment.listener)


def _is_proper(referent: pronouns.Referent) -> bool:
    is_capitalised = referent.word[0].isupper()
    return referent.pronoun != "they" and is_capitalised and referent.name.startswith(referent.word)


def _full_name(name: Name, *present: str) -> Name:
    """The full name of whoever is present, where `name` is short for it."""
    fuller = (person for person in present if len(name.text) > 1 and person.startswith(name.text))
    return next((Name(person, PERSON) for person in fuller), name)
