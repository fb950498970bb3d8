"""Read a chat's turns, or a short note: one fact for each claim, and what each answers or corrects."""

import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from memory.formats.markdown import FIELD
from memory.inference import parse
from memory.retain.engines.contract import DraftFact
from memory.retain.engines.local import claims, lasting, pasted, typed, voice
from memory.retain.engines.local.claims import Claim
from memory.retain.engines.local.corrections import Correction
from memory.retain.engines.local.drafts import Drafts, ParsedSegment
from memory.text import sentences
from memory.text.language import is_english
from memory.text.segments import Segment

if TYPE_CHECKING:
    from spacy.tokens import Span

MAX_CUE_LENGTH = 240
MAX_APOLOGY_WORDS = 4  # before a correction: "I beg your pardon, I meant"
MAX_LOOK_BACK = 4  # among a speaker's statements, for the one that is corrected or leant on
MIN_CERTAIN_PROBABILITY = 0.85  # that plain words such as "it works now" are a statement, and no small talk
FIRST_PERSON = re.compile(r"\b(?:I|[Ww]e)\b")
MAKE_BELIEVE = re.compile(r"(?:(?:ok|so|now|please|let['’]?s)\W+)*(?:pretend|role-?play)\b", re.IGNORECASE)
OFFER = re.compile(r"(?i)(?:would you like|(?:do you )?want|shall|should i|can i)\b")


@dataclass(frozen=True)
class Said:
    draft: DraftFact
    words: str
    parsed: ParsedSegment
    turn: int
    question: str = ""  # to which it is a bare answer


class Talk:
    """Give it every segment that is spoken, in order."""

    def __init__(self, drafts: Drafts) -> None:
        self.drafts, self.speakers = drafts, drafts.speakers
        self.said: list[Said] = []
        self.parsed_lead = cache(_parsed)
        self.turn, self.label = 0, ""
        self.is_in_draft = False  # the rest of the turn is text that was written by or for someone else
        self.paragraph: ParsedSegment | None = None  # the last one of this turn
        self.has_quoted = False  # that paragraph was part of such a text
        self.question: DraftFact | None = None  # with which the turn before ended, until it is answered

    def enter(self, segment: Segment) -> None:
        if segment.speaker != self.label:
            asked = (
                said for said in reversed(self.said) if said.turn == self.turn and said.words[-1:] == "?"
            )
            self.question = next((said.draft for said in asked if segment.in_reply_to), None)
            self.turn, self.label, self.is_in_draft = self.turn + 1, segment.speaker, False
            self.paragraph, self.has_quoted = None, False

    def is_whole_lasting(self, segment: Segment) -> bool:
        """For a list, a row or code. An assistant's is advice, unless its lead-in reports what was done."""
        self.enter(segment)
        if self.is_assistant(segment):
            is_own = not self.is_in_draft and bool(FIRST_PERSON.search(segment.lead))
            return is_own and lasting.is_report(self.parsed_lead(segment.lead))
        self.is_in_draft |= bool(segment.lead) and lasting.introduces_draft(self.parsed_lead(segment.lead))
        return not self.is_in_draft

    def read_item(self, parsed: ParsedSegment) -> None:
        self.enter(parsed.segment)
        self.add_claim(parsed, Claim(parsed.doc[:]), is_part=False)

    def read(self, parsed: ParsedSegment, found: list["Span"]) -> None:
        self.enter(parsed.segment)
        self.follow_pasted_text(parsed)
        if not found or self.is_assistant(parsed.segment) or not is_english(parsed.doc):
            self.add_sentences(parsed, found)
            return
        waiting: list[Span] = []
        for sentence in typed.cut_sentences(found, parsed.plain, parsed.segment):
            correction = Correction.of(sentence.text.strip())
            is_inline = bool(correction and correction.applied_to(correction.before))
            if correction and is_inline:
                cut = next(
                    token.i for token in sentence if token.idx >= sentence.start_char + correction.start
                )
                waiting.append(typed.trimmed(sentence.doc[sentence.start : cut]))
                sentence = sentence.doc[cut : sentence.end]
            elif not correction or len(correction.before.split()) > MAX_APOLOGY_WORDS:
                waiting.append(sentence)
                continue
            self.add_sentences(parsed, waiting)
            waiting = [] if self.correct(parsed, sentence, correction) else [sentence]
        self.add_sentences(parsed, waiting)

    def follow_pasted_text(self, parsed: ParsedSegment) -> None:
        """Note where a paragraph opens someone else's text in a chat with an assistant, or leaves it."""
        before, self.paragraph = self.paragraph, parsed
        if not before or not parsed.segment.speaker or self.is_between_people(parsed.segment):
            return
        if not self.is_in_draft:
            is_announced = not self.is_assistant(parsed.segment) and pasted.is_announced_by(before.segment)
            self.is_in_draft = is_announced or pasted.is_letter(parsed.segment)
        elif self.has_quoted and voice.is_hasty(parsed.doc) and not voice.is_hasty(before.doc):
            self.is_in_draft = False  # the speaker's own typing takes over again
        self.has_quoted = self.is_in_draft

    def add_sentences(self, parsed: ParsedSegment, found: list["Span"]) -> None:
        segment = parsed.segment
        opens_passage = not self.said and segment is self.drafts.passage.segments[0]
        asked = segment.in_reply_to if self.question else self.drafts.passage.asked if opens_passage else ""
        if found and asked and self.is_bare_answer(found[0], asked):
            self.add_answer(parsed, found[0], None, asked)
            if self.question:
                _absorb_question(self.said[-1].draft, self.question)
            found, self.question = found[1:], None
        kept = [
            sentence
            for sentence in found
            if self.gives_name(parsed, sentence) or not self.is_small_talk(sentence, segment)
        ]
        for story in sentences.join_dependent(typed.with_afterthoughts(kept), parsed.referents.keys()):
            is_whole = self.is_in_draft or self.is_assistant(segment) or not is_english(parsed.doc)
            found_claims = (
                [Claim(story)] if is_whole else claims.claims_in(story, is_spoken=_is_own(story, segment))
            )
            for claim in found_claims:
                self.add_claim(parsed, claim, is_part=len(found_claims) > 1)
            self.question = None

    def add_claim(self, parsed: ParsedSegment, claim: Claim, *, is_part: bool) -> None:
        segment, quote = parsed.segment, claim.words
        words = _parsed(f"{claim.subject} {quote.text}") if claim.subject else None
        is_quoted, is_lasting = self.is_in_draft, self.is_lasting(words or quote, segment)
        is_quoted |= self.is_in_draft and quote[-1].text != ":"  # the message begins within it
        draft = self.drafts.add_statement(parsed, quote, words, is_lasting=is_lasting)
        if is_part and not voice.is_hasty(parsed.doc):
            draft.layout.body = voice.as_sentence(draft.layout.body, draft.speaker)
        if is_quoted and draft.speaker:
            draft.layout.body = voice.as_quoted(draft.layout.body, draft.speaker)
        if draft.layout.kind == "field" and (claims.has_verb(quote) or not FIELD.match(quote.text)):
            draft.layout.kind = "sentence"
        draft.cue = self.cue(words or quote, parsed, is_lasting=is_lasting)
        if self.question and self.answers_open_question(quote, parsed):
            draft.layout.body += f' (In answer to "{segment.in_reply_to}")'
            _absorb_question(draft, self.question)
        self.said.append(Said(draft, (words or quote).text.strip(), parsed, self.turn))
        self.question = None

    def add_answer(self, parsed: ParsedSegment, quote: "Span", words: "Span | None", question: str) -> None:
        """Add a "Yes" or a "Tuesday" with the question that gives it its meaning."""
        segment, answer = parsed.segment, words or quote
        is_lasting = not (self.is_assistant(segment) or OFFER.match(question))
        draft = self.drafts.add_sentence(parsed, quote, words, is_lasting=is_lasting)
        said = self.drafts.with_dates(answer.text.strip(), answer, segment, draft)
        draft.layout.body = f'Asked "{question}", {draft.speaker} answered: {said}'
        self.said.append(Said(draft, answer.text.strip(), parsed, self.turn, question))

    def correct(self, parsed: ParsedSegment, sentence: "Span", correction: Correction) -> bool:
        """Add the corrected statement, and take back the wrong one. False if nothing is surely corrected."""
        recent = self.last_turn_of(parsed.segment)
        mended = ((said, text) for said in recent if (text := correction.applied_to(said.words)))
        retracts = recent and correction.retracts and not correction.before
        wrong, text = next(mended, (recent[0] if retracts else None, None))
        if wrong is None or not (text or wrong.draft.is_lasting):
            return False
        words = _parsed(correction.with_rest(text)) if text else None
        if words and wrong.question:
            self.add_answer(parsed, sentence, words, wrong.question)
        else:
            draft = self.drafts.add_statement(parsed, sentence, words, is_lasting=wrong.draft.is_lasting)
            draft.layout.kind, draft.cue = "sentence", wrong.draft.cue
            draft.layout.body += "" if words else f' (correcting "{wrong.words}")'
            self.said.append(Said(draft, (words or sentence).text.strip(), parsed, self.turn))
        right = self.said[-1].draft
        for echo in (said for said in self.said if wrong.turn < said.turn < self.turn):
            echo.draft.is_lasting &= not correction.applied_to(echo.words)  # "I have booked the 15th"
        self.said = [said for said in self.said if said is not wrong]
        if wrong is recent[0] and wrong.parsed is parsed:  # one quote holds both
            right.start = wrong.draft.start
            self.drafts.withdraw(wrong.draft)
        else:
            wrong.draft.is_lasting, wrong.draft.occurred = False, None
            wrong.draft.layout.body += f' (then corrected: "{sentence.text.strip()}")'
        return True

    def is_lasting(self, words: "Span", segment: Segment) -> bool:
        colon = next((token.i for token in words if token.text == ":"), None)
        opens_draft = colon is not None and lasting.introduces_draft(words.doc[words.start : colon + 1])
        was_in_draft = self.is_in_draft
        self.is_in_draft |= opens_draft and not voice.is_quoted(words[-2:][0]) and words[-1].text not in '"”'
        if was_in_draft or opens_draft or MAKE_BELIEVE.match(words.text):
            return False
        if not is_english(words.doc):
            return not sentences.is_question(words)
        if self.is_assistant(segment):
            return self.is_report(words, segment)
        if segment.lead and segment.speaker:
            return self.is_whole_lasting(segment)
        if self.is_between_people(segment) and (sentences.is_question(words) or sentences.is_reaction(words)):
            return False
        if not (_is_own(words, segment) or sentences.is_question(words)):
            return True
        if claims.is_only_question(words) or voice.QUOTATION.fullmatch(words.text.strip(" .")):
            return False
        return lasting.is_lasting(words) or claims.has_lasting_clause(words)

    def is_report(self, words: "Span", segment: Segment) -> bool:
        """In a list or under a heading, an assistant mostly advises, unless it tells of its own doing."""
        is_set_out = segment.kind == "item" or bool(segment.headings)
        is_deed = words[0].tag_ in ("VBD", "VBN") or bool(voice.first_person(words[:1]))
        may_report = (is_deed or not is_set_out) and not sentences.is_question(words)
        return self.is_whole_lasting(segment) or (may_report and lasting.is_report(words))

    def cue(self, words: "Span", parsed: ParsedSegment, *, is_lasting: bool) -> str:
        """The words before that help to find it: the question answered, or what its "he" or "it" is."""
        segment, last = parsed.segment, self.said[-1] if self.said else None
        opens_turn = last is None or last.turn != self.turn
        leans = claims.points_back(words, parsed.referents) or bool(Correction.of(words.text.strip()))
        if self.is_between_people(segment) and segment.in_reply_to:
            return segment.in_reply_to
        if opens_turn and segment.in_reply_to:
            is_answer = leans or claims.is_terse(words) or sentences.OPEN_QUESTION.match(segment.in_reply_to)
            return segment.in_reply_to if is_answer or self.is_assistant(segment) else ""
        if not (leans and is_lasting) or self.is_assistant(segment):
            return ""
        if opens_turn and self.is_between_people(segment):
            return ""
        # An assistant's reply keeps to the user's topic, which the user's own last statement tells better.
        recent = self.last_turn_of(segment)
        last = next((said for said in recent if said.draft.is_lasting), recent[0] if recent else last)
        return last.words[:MAX_CUE_LENGTH] if last else ""

    def last_turn_of(self, segment: Segment) -> list[Said]:
        """The last few things that its speaker said in one turn, the latest first."""
        own = [said for said in self.said if said.parsed.segment.speaker == segment.speaker]
        return [said for said in own[-MAX_LOOK_BACK:] if said.turn == own[-1].turn][::-1]

    def is_bare_answer(self, sentence: "Span", question: str) -> bool:
        is_open = " or " in question or not (
            sentences.CLOSED_QUESTION.match(question) or OFFER.match(question)
        )
        fits = is_open or bool(sentences.YES_OR_NO.match(sentence.text))
        return fits and is_english(sentence.doc) and sentences.is_bare_answer(sentence, question)

    def answers_open_question(self, words: "Span", parsed: ParsedSegment) -> bool:
        is_open = sentences.OPEN_QUESTION.match(parsed.segment.in_reply_to)
        return (
            bool(is_open)
            and not self.is_assistant(parsed.segment)
            and sentences.points_back(words, parsed.referents)
        )

    def gives_name(self, parsed: ParsedSegment, sentence: "Span") -> bool:
        user = self.drafts.passage.user
        return user is not None and user.given_at in range(*parsed.span(sentence))

    def is_small_talk(self, sentence: "Span", segment: Segment) -> bool:
        listener = self.drafts.speaker_and_listener(segment)[1]
        if not (is_english(sentence.doc) and sentences.is_small_talk(sentence, listener.split())):
            return False
        is_user = not (self.is_assistant(segment) or self.is_between_people(segment))
        return not (is_user and lasting.probability("lasting", sentence) >= MIN_CERTAIN_PROBABILITY)

    def is_assistant(self, segment: Segment) -> bool:
        return bool(segment.speaker) and self.speakers.is_agent(segment)

    def is_between_people(self, segment: Segment) -> bool:
        return bool(segment.speaker) and self.speakers.is_between_people(segment)


def _is_own(words: "Span", segment: Segment) -> bool:
    return bool(segment.speaker or voice.first_person(words))


def _parsed(text: str) -> "Span":
    return parse([text])[0][:]


def _absorb_question(answer: DraftFact, question: DraftFact) -> None:
    """Stretch an answer's span and names over its question, which its text now repeats."""
    asked = [name for name in question.names if name.text != question.speaker]
    answer.start, answer.cue, answer.names = question.start, "", answer.names + asked
