"""Find the times that an English text speaks of, each as a range as coarse as its words.

General date parsers read "ticket 2031" and "may" as dates and give points, not ranges.
`dating.py` decides which of these times a statement is dated by.
"""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from dateutil.relativedelta import relativedelta

# As in "7 May 2023", "yesterday", "on Friday" and "for two years".
Kind = Literal["absolute", "deictic", "recurring", "duration"]

MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # northern
NUMBERS = {word: n for n, word in enumerate("one two three four five six seven eight nine ten".split(), 1)}
NUMBERS |= {"a": 1, "an": 1, "a couple of": 2, "a couple": 2, "a few": 3, "few": 3}
NUMBERS |= {"eleven": 11, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30}
DAYS = {"the day before yesterday": -2, "the day after tomorrow": 2, "yesterday": -1, "last night": -1}
DAYS |= {"tomorrow": 1} | dict.fromkeys(
    ["today", "tonight", "this morning", "this afternoon", "this evening"], 0
)
STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1}

MONTH_NAME = rf"{'|'.join(MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?"
MONTH = rf"(?P<month>{MONTH_NAME})"
WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)}|(?:mon|tues?|wed|thur?s?|fri)\b)"
SEASON = rf"(?P<season>{'|'.join(SEASONS)})"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
YEAR = r"(?P<year>(?:1[5-9]|2[01])\d\d)"
COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(NUMBERS)})"
UNIT = r"(?P<unit>day|weekend|week|month|year)"
# "The next day" and "my last week" count from some other day than today.
UNOWNED = "".join(rf"(?<!\b{word} )" for word in "the my your his its our their every each".split())
STEP = rf"{UNOWNED}(?P<step>{'|'.join(STEPS)})"
HEDGE = r"(?:(?P<hedge>about|around|roughly|almost|nearly|over|more than|at least) )?"
PREPOSITIONS = "in since during until by from before after early late mid".split()
NOT_A_VERB = r"(?!(?-i:may|mar))"
NOT_A_COUNT = r"(?!(?: to \d+)? (?!(?:wa|ha|a|i|hi|it|thi|acros)s\b)[a-z]+s\b)"  # "by 2000 users"
# "Monday, 3 March" is dated by the rest, and "Monday evenings" by nothing.
NOT_ONE_WEEKDAY = (
    rf"(?! (?:morning|afternoon|evening|night)s|,? (?:the )?\d\d?(?:st|nd|rd|th| (?-i:[A-Z])|/)"
    rf"|,? (?:{'|'.join(month[:3] for month in MONTHS)})\w*\.? \d)"
)
MAY_BE_TIME = re.compile(
    rf"\d{{4}}|day|night|morrow|morning|noon|evening|week|month|year|{SEASON}|\b{MONTH}|\b{WEEKDAY}", re.I
)
NUMERAL = r"\d{4}|\d\d?(?:st|nd|rd|th)?"
ONE_END = rf"\d{{4}}-\d\d-\d\d|(?:{NUMERAL}|[a-z]{{3,9}})(?:,? (?:{NUMERAL}|(?-i:[A-Z])[a-z]{{2,8}})){{0,2}}"
RANGE = re.compile(
    rf"\b(?:from|(between)) (?P<first>{ONE_END})(?(1) and |(?: to | until | till | through | ?[-–] ?))"
    rf"(?P<last>{ONE_END})\b(?![./-]\d){NOT_A_COUNT}",
    re.IGNORECASE,
)
DAYS_OF_MONTH = re.compile(  # "12-16 May", "oct 12-16"
    rf"(?<![\w./-])(?<!\bin )(?=\d\d?[-–]\d\d? {NOT_A_VERB}[a-z]|{NOT_A_VERB}{MONTH} \d\d?[-–])"
    rf"(?P<first>(?:[a-z.]{{3,9}} )?\d\d?)[-–](?P<last>\d\d?(?: (?:{MONTH_NAME}))?(?:,? \d{{4}})?)"
    rf"\b(?![./:-]\d| ?[ap]m\b){NOT_A_COUNT}",
    re.IGNORECASE,
)
FUTURE_WORDS = re.compile(
    r"\b(will|shall|going to|gonna|plan(s|ning)?|next|upcoming|due|scheduled)\b|'ll\b", re.I
)


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime  # its last second
    label: str


@dataclass(frozen=True)
class TimeMention:
    period: Period
    start: int  # in the text
    end: int
    words: str
    kind: Kind

    @property
    def is_relative(self) -> bool:
        """Whether its words mean nothing without the day they were said."""
        return self.kind != "absolute"


@dataclass(frozen=True)
class TimePhrase:
    words: dict[str, str]  # the named groups of the pattern that matched it
    today: datetime
    ahead: bool  # the sentence looks to the future

    @property
    def kind(self) -> Kind:
        if "year" in self.words:
            return "absolute"
        if "length" in self.words:
            return "duration"
        return "recurring" if self.words.keys() <= {"weekday", "month", "day"} else "deictic"

    def month(self) -> int:
        return [name[:3] for name in MONTHS].index(self.words["month"][:3]) + 1

    def step(self) -> int:
        return STEPS[self.words["step"]] if "step" in self.words else 0

    def yearly(self, in_year: Callable[[int], Period]) -> Period:
        """Pick the year of something that comes round every year."""
        if "year" in self.words:
            return in_year(int(self.words["year"]))
        near = [in_year(self.today.year + shift) for shift in (-2, -1, 0, 1)]
        if self.step():
            before = [period for period in near if period.end < self.today]
            after = (period for period in near if period.start > self.today)
            return before[-1] if self.step() < 0 else next(after)
        if "step" in self.words:
            return min(
                near, key=lambda period: abs(period.start + (period.end - period.start) / 2 - self.today)
            )
        if self.ahead:
            return next(period for period in near if period.end >= self.today)
        return [period for period in near if period.start <= self.today][-1]


def _after(*words: str) -> str:
    return "(?:" + "|".join(f"(?<=\\b{word} )" for word in words) + ")"


def spoken_day(day: date) -> str:
    return f"{day.day} {calendar.month_name[day.month]} {day.year}"


def _period(start: datetime, length: relativedelta, label: str) -> Period:
    return Period(start, start + length - timedelta(seconds=1), label)


def _period_containing(day: datetime, unit: str) -> Period:
    monday = day - timedelta(days=day.weekday())
    if unit == "day":
        return _period(day, relativedelta(days=1), spoken_day(day))
    if unit == "week":
        return _period(monday, relativedelta(days=7), f"the week of {spoken_day(monday)}")
    if unit == "weekend":
        saturday = monday + timedelta(days=5)
        return _period(saturday, relativedelta(days=2), f"the weekend of {spoken_day(saturday)}")
    if unit == "month":
        label = f"{calendar.month_name[day.month]} {day.year}"
        return _period(day.replace(day=1), relativedelta(months=1), label)
    return _period(day.replace(month=1, day=1), relativedelta(years=1), str(day.year))


def _shifted(phrase: TimePhrase, count: int) -> Period:
    unit = phrase.words["unit"]
    one = {"day": relativedelta(days=1), "month": relativedelta(months=1), "year": relativedelta(years=1)}
    return _period_containing(phrase.today + one.get(unit, relativedelta(weeks=1)) * count, unit)


def _counted(phrase: TimePhrase) -> Period:
    count = NUMBERS.get(phrase.words["count"]) or int(phrase.words["count"])
    period = _shifted(phrase, -count if "ago" in phrase.words else count)
    hedge = phrase.words.get("hedge")
    if hedge in ("over", "more than", "at least") and "ago" in phrase.words:
        return replace(period, label=f"{period.label} or earlier")
    is_vague = hedge or re.search("few|couple", phrase.words["count"])
    return replace(period, label=f"around {period.label}") if is_vague else period


def _stepped(phrase: TimePhrase) -> Period:
    if phrase.words["unit"] == "weekend" and not phrase.step():
        return _nearest_weekend(phrase)
    return _shifted(phrase, phrase.step())


def _from_now(phrase: TimePhrase) -> Period:
    if not phrase.ahead:
        raise ValueError('"built it in two weeks" tells how long, not when')
    return _counted(phrase)


def _until_now(phrase: TimePhrase) -> Period:
    start = _counted(replace(phrase, words=phrase.words | {"ago": "ago"}))
    return Period(start.start, _period_containing(phrase.today, "day").end, f"since {start.label}")


def _nearest_weekend(phrase: TimePhrase) -> Period:
    is_over = not phrase.ahead and phrase.today.weekday() < calendar.SATURDAY
    return _period_containing(phrase.today - timedelta(weeks=is_over), "weekend")


def _quarter(phrase: TimePhrase) -> Period:
    quarter, year = int(phrase.words["quarter"]), int(phrase.words["year"])
    start = phrase.today.replace(year, 3 * quarter - 2, 1)
    return _period(start, relativedelta(months=3), f"Q{quarter} {year}")


def _calendar_date(phrase: TimePhrase) -> Period:
    month = int(phrase.words["number"]) if "number" in phrase.words else phrase.month()
    day, unit = (int(phrase.words["day"]), "day") if "day" in phrase.words else (1, "month")
    return phrase.yearly(lambda year: _period_containing(phrase.today.replace(year, month, day), unit))


def _numeric_date(phrase: TimePhrase) -> Period:
    month, day = sorted((int(phrase.words["first"]), int(phrase.words["second"])))
    if month < day <= 12:
        raise ValueError("01/02/2024 is January to some and February to others")
    return _period_containing(phrase.today.replace(int(phrase.words["year"]), month, day), "day")


def _season(phrase: TimePhrase) -> Period:
    name = phrase.words["season"]
    month, length = SEASONS[name], relativedelta(months=3)
    return phrase.yearly(lambda year: _period(phrase.today.replace(year, month, 1), length, f"{name} {year}"))


def _weekday(phrase: TimePhrase) -> Period:
    ahead = ([name[:3] for name in WEEKDAYS].index(phrase.words["weekday"][:3]) - phrase.today.weekday()) % 7
    if phrase.step() > 0 or (phrase.ahead and not phrase.step()):
        return _period_containing(phrase.today + timedelta(days=ahead or 7), "day")
    days = ahead - 7 if ahead or phrase.step() else 0
    return _period_containing(phrase.today + timedelta(days=days), "day")


def _year(phrase: TimePhrase) -> Period:
    return _period_containing(phrase.today.replace(int(phrase.words["year"]), 1, 1), "year")


def _named_day(phrase: TimePhrase) -> Period:
    return _period_containing(phrase.today + timedelta(days=DAYS[phrase.words["name"]]), "day")


# The most exact forms come first: words that one has taken are not read again.
FORMS: list[tuple[re.Pattern[str], Callable[[TimePhrase], Period]]] = [
    (re.compile(rf"(?<![\w./-]){pattern}(?!\w|[./-]\d)", re.IGNORECASE | re.ASCII), read)
    for pattern, read in [
        (rf"{YEAR}[-/](?P<number>\d\d?)[-/]{DAY}(?:T[\d:.+Z-]+)?", _calendar_date),
        (rf"(?P<first>\d\d?)[/.](?P<second>\d\d?)[/.]{YEAR}", _numeric_date),
        (rf"{DAY}(?: of |[ -]){MONTH},?[ -]{YEAR}", _calendar_date),
        (rf"{MONTH} {DAY}(?:, ?| ){YEAR}", _calendar_date),
        (rf"{MONTH},? (?:of )?{YEAR}", _calendar_date),
        (rf"{DAY} (?:of )?{NOT_A_VERB}{MONTH}", _calendar_date),
        (rf"(?<!\bin )(?:{_after('on', 'by', 'for', 'until')}|{NOT_A_VERB}){MONTH} {DAY}", _calendar_date),
        (rf"{SEASON} (?:of )?{YEAR}", _season),
        (rf"Q(?P<quarter>[1-4]) (?:of )?{YEAR}", _quarter),
        (rf"{_after('in', 'since', 'during')}{YEAR}", _year),
        (rf"{_after(*PREPOSITIONS)}(?!\d\d00){YEAR}{NOT_A_COUNT}", _year),
        (rf"(?P<name>{'|'.join(DAYS)})", _named_day),
        (rf"{HEDGE}{COUNT} {UNIT}s? (?P<ago>ago)", _counted),
        (rf"{COUNT} {UNIT}s? from now", _counted),
        (rf"{_after('the past', 'the last')}(?P<length>{COUNT} {UNIT}s)(?! of| before)", _until_now),
        (rf"in {HEDGE}(?P<length>{COUNT} {UNIT}s?)(?:['’] time)?", _from_now),
        (rf"for {HEDGE}(?P<length>{COUNT} {UNIT}s?)(?: now)?", _until_now),
        (r"over the weekend", _nearest_weekend),
        (rf"{STEP} (?!day){UNIT}(?! of\b)", _stepped),
        (rf"{STEP} {SEASON}", _season),
        (rf"{STEP} {WEEKDAY}(?! of\b)", _weekday),
        (rf"{STEP} (?-i:(?!may)){MONTH}", _calendar_date),
        (rf"{_after(*PREPOSITIONS, 'for', 'to')}{MONTH}(?!['’]s)", _calendar_date),
        (
            rf"{_after('on', 'since', 'until', 'by', 'for', 'to')}{WEEKDAY}{NOT_ONE_WEEKDAY}",
            _weekday,
        ),
    ]
]


def mentions_time(text: str) -> bool:
    """A quick test that every text with a time passes, and few others."""
    return bool(MAY_BE_TIME.search(text) and find_times(text, datetime.now(UTC), ahead=True))


def find_times(text: str, now: datetime | None, *, ahead: bool | None = None) -> list[TimeMention]:
    """The times in a text, in order. Relative words resolve in the offset of `now`, and need it.

    `ahead` says whether a bare "Friday" or "October" is the next one, for a caller that knows the tense.
    """
    ahead = bool(FUTURE_WORDS.search(text)) if ahead is None else ahead
    found, taken = list[TimeMention](), set[int]()
    for match in (*RANGE.finditer(text), *DAYS_OF_MONTH.finditer(text)):
        if match.start() not in taken and (span := _range(match, now, ahead)):
            found.append(span)
            taken.update(range(*match.span()))
    today = (now or datetime.now(UTC)).replace(hour=0, minute=0, second=0, microsecond=0)
    for pattern, read in FORMS:
        for match in pattern.finditer(text):
            if not taken.isdisjoint(range(*match.span())):
                continue
            taken.update(range(*match.span()))
            words = {name: word.lower() for name, word in match.groupdict().items() if word}
            is_since = text[max(0, match.start() - 6) : match.start()].lower() == "since "
            if now or "year" in words:
                with suppress(ValueError, OverflowError):  # no such day
                    phrase = TimePhrase(words, today, ahead and not is_since)
                    period = read(phrase)
                    if 1 < period.start.year <= period.end.year < 9999:
                        found.append(TimeMention(period, *match.span(), match[0], phrase.kind))
    return sorted(found, key=lambda time: time.start)


def _range(match: re.Match[str], now: datetime | None, ahead: bool) -> TimeMention | None:
    """One end may borrow from the other: "from 3 to 7 May", "from May 3 to 7", "from March to May 2024"."""
    first, last = match["first"], match["last"]
    if all(re.fullmatch(r"\d\d[05]0", end) for end in (first, last)):
        return None  # round numbers are more often amounts
    if re.fullmatch(DAY, first):
        first = re.sub(DAY, first, last, count=1)
    elif re.match(rf"{DAY}(?:,|$)", last):
        last = f"{first.split()[0]} {last}"
    if end := _whole_time(last, now, ahead):
        start = _whole_time(first, end.period.end, ahead=False)  # the last such time before the end
        if start and not start.is_relative and end.is_relative:
            end = _whole_time(last, start.period.start, ahead=True)
        elif re.match(rf"{STEP}|{'|'.join(DAYS)}", first, re.IGNORECASE):
            start = _whole_time(first, now, ahead)
        if start and end and start.period.start <= end.period.start:
            period = Period(start.period.start, end.period.end, f"{start.period.label} to {end.period.label}")
            return TimeMention(period, *match.span(), match[0], start.kind if end.is_relative else end.kind)
    return None


def _whole_time(words: str, now: datetime | None, ahead: bool) -> TimeMention | None:
    found = find_times(f"since {words}" if words.isdigit() else f"by {words}", now, ahead=ahead)
    return found[0] if found and found[0].end - found[0].start == len(words) else None


def stated_date(text: str) -> datetime | None:
    """The date that a document gives itself, on a line such as "Date: 30 June 2017" near its top."""
    line = re.search(r"^\W*(?:date|(?:last )?updated|published)\W*:(.*)", text[:1000], re.I | re.M)
    found = find_times(line[1], None) if line else []
    return found[0].period.start if found else None
