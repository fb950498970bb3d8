"""Write the date after words like "yesterday", and tell such an addition from a source's own words."""

import calendar
import re
from collections.abc import Sequence

from memory.text.times import SEASONS, TimeMention

PERIOD = (
    rf"(?:around )?(?:the week(?:end)? of )?(?:\d\d? )?"
    rf"(?:(?:{'|'.join([*calendar.month_name[1:], *SEASONS])}) )?\d{{4}}"
)
ADDED_DATE = re.compile(rf" \((?P<label>(?:since )?{PERIOD}(?: to {PERIOD}| or earlier)?)\)")


def with_dates(text: str, times: Sequence[TimeMention]) -> str:
    """Follow each relative time with its date. `text` may be a rewording of where they were found."""
    done = 0
    for time in times:
        words = re.compile(rf"(?<!\w){re.escape(time.words)}(?:['’]s)?(?!\w)", re.IGNORECASE)
        if found := words.search(text, done):
            done = found.end()
            # "March" needs no "(March 2025)".
            is_plain = time.period.label.startswith(time.words) and " " not in time.words
            if time.is_relative and not is_plain and time.period.label not in text:
                text = f"{text[:done]} ({time.period.label}){text[done:]}"
    return text


def without_additions(text: str, quote: str) -> str:
    """A memory's text without the dates that its source, `quote`, does not have."""
    return ADDED_DATE.sub(lambda date: date[0] if _is_quoted(date, quote) else "", text)


def with_additions_marked(text: str, quote: str) -> str:
    """The same with those dates in square brackets, as an editor marks what is not the author's."""
    return ADDED_DATE.sub(lambda date: date[0] if _is_quoted(date, quote) else f" [{date['label']}]", text)


def _is_quoted(date: re.Match[str], quote: str) -> bool:
    """Markup and line breaks may stand between the source's words."""
    words = r"(?:[\W_]|\\n)+".join(date["label"].split())
    return bool(re.search(rf"\([\W_]*{words}[\W_]*\)", quote))
