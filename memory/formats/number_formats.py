"""Write a sheet's value with the signs and units that its number format shows. Nothing is rounded."""

import calendar
import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal

TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].'
    r"|(?P<digits>General|@|\.?[0#?][0#?,.]*(?:E[+-]0+| \?+/[?\d]+)?)|(?P<other>.)",
    re.IGNORECASE,
)
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
TESTS = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"=": operator.eq, "<>": operator.ne},
}
NOISE = re.compile(r"\.(?:\d*[1-9])?(?:0{6,}|9{6,})\d{1,2}$")
MAX_FORMAT_LENGTH = 255  # as in Excel

Section = list[re.Match[str]]


def shown(value: object, number_format: str) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float | date | time | timedelta):
        return "" if value is None else str(value)
    if not isinstance(value, int | float):
        return _time(value, number_format)
    if number_format == "General":
        return _without_noise(value)
    return _number(Decimal(_without_noise(value)), number_format[:MAX_FORMAT_LENGTH])


def _without_noise(value: float) -> str:
    """Binary arithmetic leaves 0.3 as 0.300000000000004."""
    digits = f"{value:.15g}"
    return f"{value:.13g}" if len(digits.lstrip("-0.")) > 14 and NOISE.search(digits) else digits


def _time(value: date | time | timedelta, number_format: str) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}" + (
            f":{seconds:02}" * bool(seconds)
        )
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    letters = "".join(token["other"] or "" for token in TOKEN.finditer(number_format)).lower()
    if "m" in letters and "y" in letters and "d" not in letters:
        return f"{calendar.month_name[value.month]} {value.year}"
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


def _number(value: Decimal, number_format: str) -> str:
    section = _section_for(value, number_format)
    texts = [
        token["quoted"] or token["escaped"] or token["currency"] or token["other"] or "" for token in section
    ]
    places = [at for at, token in enumerate(section) if token["digits"]]
    if not places:  # words in place of the number, as in `"Yes";;"No"`. A dash is still a zero
        words = "".join(texts).strip()
        return words if value or not section or re.search(r"\w", words) else "0"
    size = abs(value) * 100 ** sum(token["other"] == "%" for token in section)
    if len(places) > 1:
        return _in_groups(size, section, texts)
    before, after = "".join(texts[: places[0]]), "".join(texts[places[0] + 1 :])
    if value < 0:  # brackets and red are other ways to write a minus
        before, after = re.sub("[(-]", "", before), re.sub(r"[)]|-$", "", after)
    digits = _digits(size, section[places[0]]["digits"], has_unit=bool(re.search(r"[^\W\d]", after)))
    return f"{'-' * (value < 0)}{before.lstrip()}{digits}{after}".strip()


def _section_for(value: Decimal, number_format: str) -> Section:
    """A format has a section for each condition, or else for positive numbers, negative ones and zero."""
    sections: list[Section] = [[]]
    for token in TOKEN.finditer(number_format):
        if token["other"] == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    if not CONDITION.search(number_format):
        place = 0 if value > 0 else 1 if value < 0 else 2
        return sections[place if place < len(sections) else 0]
    for section in sections:
        test = CONDITION.search("".join(token[0] for token in section))
        if not test or TESTS[test[1]](value, Decimal(test[2])):
            return section
    return list(TOKEN.finditer("General"))


def _digits(size: Decimal, pattern: str, *, has_unit: bool) -> str:
    """Each comma at the end divides by 1,000. That is done only where a unit, such as "k", says so."""
    if not re.fullmatch(r"[0#?,.]+", pattern):
        return f"{float(size):.15g}"
    size /= 1000 ** (len(pattern) - len(pattern.rstrip(","))) if has_unit else 1
    whole, _, fraction = pattern.rstrip(",").partition(".")
    units, _, decimals = format(size.normalize(), ",f" if "," in whole else "f").partition(".")
    return f"{units.zfill(whole.count('0'))}.{decimals.ljust(fraction.count('0'), '0')}".removesuffix(".")


def _in_groups(size: Decimal, section: Section, texts: list[str]) -> str:
    """As in a telephone number: `(000) 000-0000`."""
    if size != int(size):
        return f"{float(size):.15g}"
    left, places = str(int(size)), [at for at, token in enumerate(section) if token["digits"]]
    for at in reversed(places):
        pattern = section[at]["digits"]
        cut = 0 if at == places[0] else -len(pattern)
        left, texts[at] = left[:cut], left[cut:].zfill(pattern.count("0"))
    return "".join(texts).strip()
