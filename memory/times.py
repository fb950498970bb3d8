"""Find the times that an English text speaks of, each as a range as coarse as its words.

General date parsers read "ticket 2031" and "may" as dates and give points, not ranges.
"""

import calendar
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

MONTHS = "january february march april may june july august september october november december".split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}  # northern
NUMBERS = {word: n for n, word in enumerate("one two three four five six seven eight nine ten".split(), 1)}
NUMBERS |= {
    "a": 1,
    "an": 1,
    "a couple of": 2,
    "a couple": 2,
    "a few": 3,
    "few": 3,
    "eleven": 11,
    "twelve": 12,
}
DAYS = {"the day before yesterday": -2, "the day after tomorrow": 2, "yesterday": -1, "last night": -1}
DAYS |= {"tomorrow": 1} | dict.fromkeys(
    ["today", "tonight", "this morning", "this afternoon", "this evening"], 0
)
STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1}

MONTH = rf"(?P<month>{'|'.join(MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b\.?)"
WEEKDAY = rf"(?P<weekday>{'|'.join(WEEKDAYS)}|(?:mon|tues?|wed|thur?s?|fri)\b)"
SEASON = rf"(?P<season>{'|'.join(SEASONS)})"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
YEAR = r"(?P<year>(?:1[5-9]|2[01])\d\d)"
COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(NUMBERS)})"
UNIT = r"(?P<unit>day|weekend|week|month|year)"
STEP = rf"(?<!the )(?P<step>{'|'.join(STEPS)})"
AFTER_PREPOSITION = "(?:" + "|".join(
    f"(?<=\\b{word} )" for word in "in since during until by from before after early late mid".split()
) + ")"  # fmt: skip
AHEAD = re.compile(r"\b(will|shall|going to|gonna|plan(s|ning)?|next|upcoming|due|scheduled)\b|'ll\b", re.I)


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime  # its last second
    label: str


@dataclass(frozen=True)
class Found:
    period: Period
    start: int  # in the text
    end: int
    is_relative: bool  # its words mean nothing without the day they were said


@dataclass(frozen=True)
class Reading:
    words: dict[str, str]
    today: datetime
    ahead: bool  # the sentence looks to the future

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
            return before[-1] if self.step() < 0 else next(each for each in near if each.start > self.today)
        if "step" in self.words:
            return min(
                near, key=lambda period: abs(period.start + (period.end - period.start) / 2 - self.today)
            )
        if self.ahead:
            return next(period for period in near if period.end >= self.today)
        return [period for period in near if period.start <= self.today][-1]


def spoken_day(day: datetime) -> str:
    return f"{day.day} {calendar.month_name[day.month]} {day.year}"


def _period(start: datetime, length: relativedelta, label: str) -> Period:
    return Period(start, start + length - timedelta(seconds=1), label)


def _around(day: datetime, unit: str) -> Period:
    monday = day - timedelta(days=day.weekday())
    if unit == "day":
        return _period(day, relativedelta(days=1), spoken_day(day))
    if unit == "week":
        return _period(monday, relativedelta(days=7), f"the week of {spoken_day(monday)}")
    if unit == "weekend":
        saturday = monday + timedelta(days=5)
        return _period(saturday, relativedelta(days=2), f"the weekend of {spoken_day(saturday)}")
    if unit == "month":
        return _period(
            day.replace(day=1), relativedelta(months=1), f"{calendar.month_name[day.month]} {day.year}"
        )
    return _period(day.replace(month=1, day=1), relativedelta(years=1), str(day.year))


def _shifted(reading: Reading, count: int) -> Period:
    unit = reading.words["unit"]
    one = {"day": relativedelta(days=1), "month": relativedelta(months=1), "year": relativedelta(years=1)}
    return _around(reading.today + one.get(unit, relativedelta(weeks=1)) * count, unit)


def _counted(reading: Reading) -> Period:
    count = NUMBERS.get(reading.words["count"]) or int(reading.words["count"])
    return _shifted(reading, -count if "ago" in reading.words else count)


def _calendar_date(reading: Reading) -> Period:
    month = int(reading.words["number"]) if "number" in reading.words else reading.month()
    day, unit = (int(reading.words["day"]), "day") if "day" in reading.words else (1, "month")
    return reading.yearly(lambda year: _around(reading.today.replace(year, month, day), unit))


def _numeric_date(reading: Reading) -> Period:
    month, day = sorted((int(reading.words["first"]), int(reading.words["second"])))
    if month < day <= 12:
        raise ValueError("01/02/2024 is January to some and February to others")
    return _around(reading.today.replace(int(reading.words["year"]), month, day), "day")


def _season(reading: Reading) -> Period:
    name = reading.words["season"]
    return reading.yearly(
        lambda year: _period(
            reading.today.replace(year, SEASONS[name], 1), relativedelta(months=3), f"{name} {year}"
        )
    )


def _weekday(reading: Reading) -> Period:
    ahead = (
        [name[:3] for name in WEEKDAYS].index(reading.words["weekday"][:3]) - reading.today.weekday()
    ) % 7
    if reading.step() > 0 or (reading.ahead and not reading.step()):
        return _around(reading.today + timedelta(days=ahead or 7), "day")
    return _around(reading.today + timedelta(days=ahead - 7 if ahead or reading.step() else 0), "day")


def _year(reading: Reading) -> Period:
    return _around(reading.today.replace(int(reading.words["year"]), 1, 1), "year")


def _named_day(reading: Reading) -> Period:
    return _around(reading.today + timedelta(days=DAYS[reading.words["name"]]), "day")


# The most exact forms come first: words that one has taken are not read again.
FORMS: list[tuple[re.Pattern[str], Callable[[Reading], Period]]] = [
    (re.compile(rf"(?<![\w./-]){pattern}(?!\w|[./-]\d)", re.IGNORECASE | re.ASCII), read)
    for pattern, read in [
        (rf"{YEAR}[-/](?P<number>\d\d?)[-/]{DAY}(?:T[\d:.+Z-]+)?", _calendar_date),
        (rf"(?P<first>\d\d?)[/.](?P<second>\d\d?)[/.]{YEAR}", _numeric_date),
        (rf"{DAY}(?: of |[ -]){MONTH},?[ -]{YEAR}", _calendar_date),
        (rf"{MONTH} {DAY}(?:, ?| ){YEAR}", _calendar_date),
        (rf"{MONTH},? (?:of )?{YEAR}", _calendar_date),
        (rf"{DAY} (?:of )?(?-i:(?=[A-Z])){MONTH}", _calendar_date),
        (rf"(?-i:(?=[A-Z])){MONTH} {DAY}", _calendar_date),
        (rf"{SEASON} (?:of )?{YEAR}", _season),
        (rf"{AFTER_PREPOSITION}{YEAR}", _year),
        (rf"(?P<name>{'|'.join(DAYS)})", _named_day),
        (rf"{COUNT} {UNIT}s? (?P<ago>ago)", _counted),
        (rf"{STEP} {UNIT}", lambda reading: _shifted(reading, reading.step())),
        (rf"{STEP} {SEASON}", _season),
        (rf"{STEP} {WEEKDAY}", _weekday),
        (rf"{STEP} (?-i:(?!may)){MONTH}", _calendar_date),
        (rf"{AFTER_PREPOSITION}{MONTH}", _calendar_date),
    ]
]


def find_times(text: str, now: datetime | None) -> list[Found]:
    """In the order of the text. Relative words resolve in the offset of `now`, and not at all without it."""
    today = (now or datetime.now(UTC)).replace(hour=0, minute=0, second=0, microsecond=0)
    ahead = bool(AHEAD.search(text))
    taken: list[range] = []
    found = []
    for pattern, read in FORMS:
        for match in pattern.finditer(text):
            if any(match.start() < used.stop and used.start < match.end() for used in taken):
                continue
            taken.append(range(*match.span()))
            words = {name: word.lower() for name, word in match.groupdict().items() if word}
            if now or "year" in words:
                with suppress(ValueError, OverflowError):  # no such day
                    period = read(Reading(words, today, ahead))
                    if 1 < period.start.year <= period.end.year < 9999:
                        found.append(Found(period, *match.span(), is_relative="year" not in words))
    return sorted(found, key=lambda each: each.start)


def stated_date(text: str) -> datetime | None:
    """The date that a document gives itself, on a line such as "Date: 30 June 2017" near its top."""
    line = re.search(r"^\W*(?:date|(?:last )?updated|published)\W*:(.*)", text[:1000], re.I | re.M)
    found = find_times(line[1], None) if line else []
    return found[0].period.start if found else None
