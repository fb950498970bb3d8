"""Find the lines of a chat that open with a time and a name, as WhatsApp and many programs write them.

[2024-09-20 16:30] Omar: …      [20/09/24, 4:30:05 PM] Omar: …      20.09.24, 16:30 - Omar: …
[16:30] Omar: …                 00:12:05 Omar: …                    16:30 <omar> …
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Literal

from memory.text.times import MONTHS

DateOrder = Literal["dmy", "mdy"]

MAX_NAME_LENGTH = 60
MAX_OPENING_LENGTH = 1000  # of a title or a note above the first message
THREAD_BREAK = "\n\n---\n\n"
MONTH = rf"(?i:{'|'.join(month[:3] for month in MONTHS)})[a-z]{{0,6}}\.?"
DATE = (
    r"(?P<date>\d{4}[-/.] ?\d\d?[-/.] ?\d\d?\.?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)\.?"
    rf"|\d\d?[ -]{MONTH},?[ -]\d{{4}}|{MONTH} \d\d?,? \d{{4}})"
)
CLOCK = (
    r"(?:(?P<half_before>上午|下午|午前|午後|오전|오후) ?)?(?P<hour>\d\d?)[:.](?P<minute>\d\d)"
    r"(?:[:.](?P<second>\d\d)(?:[.,]\d{1,9})?)?(?: ?(?P<half>[AaPp])\.? ?[Mm]\b\.?)?"
    r"(?P<zone>Z| ?(?:UTC|GMT)| ?[+-](?:0\d|1[0-5]):?[0-5]\d)?"
)
TIME = re.compile(rf"{DATE}(?:(?:T|,? (?:at |à |um )?){CLOCK})?")
# With no date or bracket, "09:30 Keynote: …" is an agenda's line.
CLOCK_ALONE = (
    rf"(?(bracket)(?:(?:\d\d? {MONTH}|{MONTH} \d\d?) )?)"  # a day with no year dates nothing
    r"\d++:\d\d(?(bracket)(?::\d\d)?(?: ?[AaPp][Mm])?|(?::\d\d|(?= (?:<|\*|-!-|-->))))"
)
STAMP = re.compile(
    rf"(?:^|(?<=\r))[\ufeff\u200e\u200f]*+(?P<bracket>\[)?"
    rf"(?:{DATE}(?:T|,? (?:at |à |um )?){CLOCK}|{CLOCK_ALONE})"
    r"(?(bracket)\] ?|(?P<dash> [-–] |: | ))"
    r"(?:[~\u200e\u202a*]*+ ?(?P<nick><[ @+]?(?=[\w|^-]+(?:![^\s>]{1,200})?> ))?"
    rf"(?P<name>[^\s:*\"“][^\r\n:*\"“]{{0,{MAX_NAME_LENGTH}}}?)"
    r"(?(nick)(?:![^\s>]{1,200})?>|\**:\**)(?:[ \t]+|(?=[\r\n])|\Z))?",
    re.MULTILINE,
)
AMBIGUOUS = (
    "Day and month cannot be told apart in its dates, such as {date}, so its messages have no times. "
    "Send it again with a date order: dmy or mdy (`date_order`, or --date-order)."
)


@dataclass(frozen=True)
class Stamp:
    match: re.Match[str]
    time: datetime | None  # naive if it names no zone

    @property
    def name(self) -> str:
        return " ".join(re.sub(r"[\u200e\u200f\u202a-\u202e]", "", self.match["name"] or "").split())


def find_stamps(text: str) -> list[Stamp]:
    """The stamps of a text that opens with one. Day and month are told apart by all of them together."""
    matches = _matches(text)
    orders = _possible_orders(matches)
    return [Stamp(match, _time(match, orders[0]) if len(orders) == 1 else None) for match in matches]


def time_in(label: str) -> datetime | None:
    """The time in a speaker's label, if it can be read in only one way."""
    match = TIME.search(_with_plain_spaces(label))
    orders = _possible_orders([match]) if match else []
    return _time(match, orders[0]) if match and len(orders) == 1 else None


def unclear_dates(text: str) -> str:
    """A warning if a chat's dates can be read in two ways, and blank if not."""
    matches = _matches(text)
    if len(_possible_orders(matches)) == 1 or not any(match["name"] for match in matches):
        return ""
    return AMBIGUOUS.format(date=next(m["date"] for m in matches if _time(m, "dmy") != _time(m, "mdy")))


def with_clear_dates(text: str, order: DateOrder) -> str:
    """Write the date of each stamp with its year first, reading it in this order."""

    def rewritten(match: re.Match[str]) -> str:
        time = _time(match, order)
        return match[0].replace(match["date"], time.date().isoformat(), 1) if time else match[0]

    return STAMP.sub(rewritten, _with_plain_spaces(text))


def _matches(text: str) -> list[re.Match[str]]:
    opens_with_one = STAMP.search(_with_plain_spaces(text[:MAX_OPENING_LENGTH]))
    return list(STAMP.finditer(_with_plain_spaces(text))) if opens_with_one else []


def _with_plain_spaces(text: str) -> str:
    """Phones set spaces that do not break into times and numbers."""
    return re.sub("[\xa0\u2009\u202f]", " ", text)


def _possible_orders(matches: list[re.Match[str]]) -> list[DateOrder]:
    """The order in which most dates exist; then the one in which time runs forward; or else both."""
    by_day = list({match["date"]: match for match in matches if match["date"]}.values())
    days: dict[DateOrder, list[datetime]] = {
        "dmy": [time.replace(tzinfo=None) for match in by_day if (time := _time(match, "dmy"))],
        "mdy": [time.replace(tzinfo=None) for match in by_day if (time := _time(match, "mdy"))],
    }
    if days["dmy"] == days["mdy"]:
        return ["dmy"]
    scores = {
        order: (len(times), all(earlier <= later for earlier, later in pairwise(times)))
        for order, times in days.items()
    }
    return [order for order, score in scores.items() if score == max(scores.values())]


def _time(match: re.Match[str], order: DateOrder) -> datetime | None:
    if not match["date"]:
        return None
    hour = int(match["hour"] or 0)
    if half := match["half"] or match["half_before"]:
        hour = hour % 12 + 12 * (half in ("p", "P", "下午", "午後", "오후"))
    zone = re.sub("UTC|GMT", "Z", match["zone"] or "").strip()
    year, month, day = _day(match["date"], order)
    clock = f"{hour:02}:{match['minute'] or '00'}:{match['second'] or '00'}{zone}"
    with suppress(ValueError):
        return (
            datetime.fromisoformat(f"{year:04}-{month:02}-{day:02}T{clock}") if 1900 < year < 3000 else None
        )
    return None


def _day(date: str, order: DateOrder) -> tuple[int, int, int]:
    numbers = [int(number) for number in re.findall(r"\d+", date)]
    if named := re.search(r"[A-Za-z]{3}", date):
        return numbers[1], [month[:3] for month in MONTHS].index(named[0].lower()) + 1, numbers[0]
    if date[:4].isdigit():
        return numbers[0], numbers[1], numbers[2]
    first, second, year = numbers
    year += 2000 if year < 100 else 0
    is_day_first = order == "dmy" or "." in date  # no country puts the month first and writes dots
    return (year, second, first) if is_day_first else (year, first, second)
