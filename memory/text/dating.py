"""Decide which of the times in a statement date it. A rule, a habit or a condition has no date.

"Yesterday" and "7 May 2023" name one day wherever they stand. "Monday", "January 1" and "for a year" do so
only in a clause about one occasion, whose tense then says which. Where the parse leaves doubt, there is none.
"""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from memory.inference import parse
from memory.text.clauses import OPENS_CONDITION, SUBJECTS, Clause
from memory.text.language import is_english
from memory.text.segments import Segment
from memory.text.times import WEEKDAY, TimeMention, find_times, mentions_time

if TYPE_CHECKING:
    from spacy.tokens import Span

EVERY = re.compile(r"\b(?:every|each|used to)\b", re.IGNORECASE)
USUALLY = re.compile(
    r"\b(?:always|usually|normally|typically|generally|often|sometimes|annual(?:ly)?"
    r"|(?:dai|week|month|quarter|year)ly|(?:once|twice|times|per) (?:an? )?(?:day|week|month|year))\b",
    re.IGNORECASE,
)
YEARLY = re.compile(r"\b(?:birthday|anniversary)\b", re.IGNORECASE)
NAMES_WEEKDAY = re.compile(rf"\b{WEEKDAY}", re.IGNORECASE)
CALENDAR_NOUNS = {"week", "workweek", "month", "quarter", "year", "period"}
MAX_DEPTH = 3  # further below its verb, a time need not share the tense: "I am sad about our row on 3 May"
FAR = timedelta(days=275)  # "it is due on 3 May", said on 9 May, is hardly next year's


def times_in(text: str, segment: Segment, now: datetime | None) -> list[TimeMention]:
    """The times that date a text which has not been parsed."""
    return times_told(parse([text])[0][:], segment, now) if mentions_time(text) else []


def times_told(statement: "Span", segment: Segment, now: datetime | None) -> list[TimeMention]:
    """The times that date a statement of this segment, in order. `now` is when its item was written."""
    text, first, now = statement.text, statement.start_char, segment.said_at or now
    if not mentions_time(text):
        return []
    if not is_english(statement):
        return [time for time in find_times(text, None) if not time.words.isdigit()]
    back, ahead = ({time.start: time for time in find_times(text, now, ahead=way)} for way in (False, True))
    told = []
    for start, found in sorted((ahead | back).items()):
        words = statement.doc.char_span(first + start, first + found.end, alignment_mode="expand")
        assert words is not None
        clause = Clause.around(words)
        if time := (ahead if _looks_ahead(clause, segment) else back).get(start):
            told.append(Reading(time, clause, segment, now))
    told = [reading for reading in told if reading.is_date]
    return [reading.time for reading in told if not any(map(reading.is_anchored_by, told))]


def _looks_ahead(clause: Clause, segment: Segment) -> bool:
    if clause.tense == "verbless":  # an answer has the tense of its question
        is_asked_back = re.search(r"\b(?:did|was|were)\b", segment.in_reply_to, re.IGNORECASE)
        return not (is_asked_back or clause.words[0].lower_ == "over")
    # What was booked for Friday, or moved to it, is still to come.
    return clause.tense not in ("past", "perfect") or clause.preposition in ("for", "to")


@dataclass(frozen=True)
class Reading:
    """A time, as it stands in its clause."""

    time: TimeMention
    clause: Clause
    segment: Segment
    now: datetime | None

    @property
    def is_date(self) -> bool:
        clause = self.clause
        if self._is_count_or_name or clause.is_condition:
            return False
        if self.time.kind == "absolute":  # but not "those hired after 2020 get a pension"
            return not (clause.preposition in ("before", "after") and self._is_general)
        if self.time.kind == "deictic":
            return clause.tense == "past" or self._is_own or not self._is_for_any_reader
        if self._is_general:
            return False
        if self.time.kind == "duration":
            return self._is_counted_from_now and not self._is_consequence
        is_rule = self._is_repeated or self._is_consequence
        return clause.preposition == "since" or (self._is_one_occasion and not is_rule)

    def is_anchored_by(self, other: "Reading") -> bool:
        """Whether another time says which is meant: "in March last year", "today, 3 May 2021"."""
        ours, theirs = self.time, other.time
        if ours.is_relative and theirs.kind == "absolute" and 0 < theirs.start - ours.end <= len(", "):
            return True
        is_near = other.clause.verb == self.clause.verb or (not theirs.is_relative and theirs.end < ours.end)
        agrees = theirs.period.start <= ours.period.start <= theirs.period.end
        return ours.kind == "recurring" and theirs.kind in ("absolute", "deictic") and is_near and not agrees

    @property
    def _sentence(self) -> str:
        return self.clause.words.sent.text

    @property
    def _is_count_or_name(self) -> bool:
        """As in "used in 2000 schools", or "a gift from April"."""
        clause, words, last = self.clause, self.clause.words, self.clause.words[-1]
        if len(words) == 1 and last.is_alpha and self.time.kind == "recurring":
            is_from_someone = clause.preposition in ("from", "by") and clause.tense == "past"
            is_month = not NAMES_WEEKDAY.search(last.text)
            return is_month and (is_from_someone or last.ent_type_ == "PERSON")
        if not (last.is_digit and (len(words) == 1 or words[0].lower_ in ("from", "between"))):
            return False
        if words.doc[words.end : words.end + 1].text == "of":
            return True
        if last.dep_ not in ("nummod", "nmod", "compound") or last.head.i < last.i:
            return False
        # In "in 2019 sales rose", the noun is the subject, whatever the parser takes it for.
        opens_clause = last.head.dep_ in SUBJECTS or (clause.verb.i >= last.head.i and not clause.subject)
        return not opens_clause or (words.start > 0 and words[0].nbor(-1).dep_ == "mark")

    @property
    def _is_own(self) -> bool:
        """Someone speaks of their own affairs."""
        is_first_person = any(token.lower_ in ("i", "me", "my") for token in self.clause.words.sent)
        return is_first_person or bool(self.segment.speaker)

    @property
    def _is_general(self) -> bool:
        """It holds for anyone, or at any time: "employees get", "you may", "the leave year begins"."""
        clause, subject = self.clause, self.clause.subject
        if subject is not None and subject.lower_ in CALENDAR_NOUNS and clause.tense == "present":
            return all(child.lower_ != "my" for child in subject.children)
        if self._is_own:  # who types "meeting is on Friday" has only dropped a word
            is_plural = subject is not None and subject.tag_ == "NNS" and clause.tense != "future"
            return clause.has_general_subject and (is_plural or clause.verb.dep_ == "relcl")
        if clause.tense == "command" and self.segment.headings:
            return True
        return clause.has_general_subject or self._instructs

    @property
    def _instructs(self) -> bool:
        words = {token.lower_ for token in self.clause.words.sent}
        return bool(words & {"you", "your"}) or (self.clause.modal not in ("", "will") and "we" not in words)

    @property
    def _is_for_any_reader(self) -> bool:
        """In a rule, "next year" is the year after whichever it is read in."""
        period, is_present = self.time.period, self.clause.tense == "present"
        if self.segment.headings and self._is_general:
            return True
        if period.end - period.start < timedelta(days=2):  # a rule hardly ever says "tomorrow"
            return False
        is_over = self.now is not None and period.end < self.now
        is_standing = is_present and (self._is_repeated or (is_over and self._is_general))
        return is_standing or self._is_consequence or self._instructs

    @property
    def _is_consequence(self) -> bool:
        has_condition = self.clause.has_condition or bool(OPENS_CONDITION.match(self.segment.lead))
        return has_condition and self.clause.tense != "past"

    @property
    def _is_repeated(self) -> bool:
        text, tense = f"{self.segment.lead} {self._sentence}", self.clause.tense
        has_weekday = bool(NAMES_WEEKDAY.search(self.time.words))
        if tense in ("past", "future", "command"):  # "I ran every day in March" is still about one March
            cycle = r"\b(?:every|each)\b" if has_weekday else r"\b(?:every|each) year\b|\bannually\b"
            return bool(re.search(rf"{cycle}|\bused to\b", text, re.IGNORECASE))
        if has_weekday and len(NAMES_WEEKDAY.findall(self._sentence)) > 1:  # "I swim on Tuesday and Friday"
            return self.clause.preposition not in ("for", "to") or " to " in self.time.period.label
        return bool(EVERY.search(text) or USUALLY.search(text) or (YEARLY.search(text) and not has_weekday))

    @property
    def _is_counted_from_now(self) -> bool:
        """Not so "lived there for five years" and "built it in two weeks", which tell how long."""
        clause, opening = self.clause, self.time.words.split()[0].lower()
        if opening == "for":
            is_now = self.time.words.endswith(" now") and clause.tense != "past"
            return is_now or clause.tense == "perfect" or clause.verb.lower_ == "been"
        if opening == "in":
            is_planned = clause.tense == "future" or (self._is_own and clause.tense in ("present", "command"))
            return is_planned and clause.modal in ("", "will")
        return clause.tense in ("past", "perfect") or self._is_own

    @property
    def _is_one_occasion(self) -> bool:
        clause, tense, period = self.clause, self.clause.tense, self.time.period
        is_far = self.now is not None and abs(period.start - self.now) > FAR
        is_aimed_at = clause.preposition in ("for", "to")
        if tense in ("past", "perfect") and not is_aimed_at:
            # "Agreed to meet on Friday" and "signed up for a race in May" may be yet to come.
            is_open = (
                clause.preposition in ("until", "by") or len(clause.path) > 1 or " for " in self._sentence
            )
            is_intended = tense == "perfect" or any(token.tag_ in ("VB", "VBG") for token in clause.path)
            return not (is_intended or (is_open and is_far))
        if clause.modal or tense == "command":
            return True
        if tense == "unknown" or (is_far and any(token.is_digit for token in clause.words)):
            return False
        if len(clause.path) > MAX_DEPTH and clause.preposition not in ("for", "to", "by", "until"):
            return False
        if tense == "future" or self._is_own or (tense != "verbless" and is_aimed_at):
            return True
        # The simple present tells of timetables and of habits alike: "the team meets on Monday".
        is_timetable = not NAMES_WEEKDAY.search(self.time.words) or clause.verb.lemma_ == "be"
        return is_timetable and self.segment.kind == "prose" and not self.segment.headings
