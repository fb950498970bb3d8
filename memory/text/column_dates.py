"""Tell day from month in dates such as 02/03/2026, by the other dates of their column."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from memory.text.times import spoken_day

DATE = re.compile(r"(?<![\w./-])(\d\d?)([/.-])(\d\d?)\2((?:19|20)\d\d|(?<=/)\d\d)(?![\w/-]|\.\d)")
DAY_FIRST, MONTH_FIRST, UNKNOWN = "d", "m", "?"
CENTURY_PIVOT = 69  # as POSIX reads a year of two digits


def date_orders(rows: Iterable[Sequence[str]]) -> str:
    """A letter for each column. One that does not tell follows the rest of the table, if that agrees."""
    told: dict[int, set[str]] = defaultdict(set)
    for row in rows:
        for column, cell in enumerate(row):
            for date in DATE.finditer(cell):
                first, second = int(date[1]), int(date[3])
                told[column] |= {DAY_FIRST} if second <= 12 < first <= 31 else set()
                told[column] |= {MONTH_FIRST} if first <= 12 < second <= 31 else set()
    anywhere = set().union(*told.values())
    orders = (told.get(column) or anywhere for column in range(max(told) + 1 if anywhere else 0))
    return "".join(min(order) if len(order) == 1 else UNKNOWN for order in orders)


def with_days(cell: str, order: str) -> str:
    """Follow each date that cannot be read alone with the day that it is."""

    def spelled(date: re.Match[str]) -> str:
        first, second, year = int(date[1]), int(date[3]), int(date[4])
        if year > 99 and date[2] != "-" and (first == second or max(first, second) > 12):
            return date[0]
        day, month = (first, second) if order == DAY_FIRST else (second, first)
        year += 0 if year > 99 else 2000 if year < CENTURY_PIVOT else 1900
        try:
            return f"{date[0]} ({spoken_day(datetime(year, month, day))})"
        except ValueError:
            return date[0]

    return DATE.sub(spelled, cell) if order in (DAY_FIRST, MONTH_FIRST) else cell
