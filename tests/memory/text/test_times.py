from datetime import datetime

import pytest

from memory.text.times import find_times, stated_date

SUNDAY = datetime.fromisoformat("2026-03-01T00:20+13:00")


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("Yesterday I sailed", "2026-02-28", "2026-02-28"),
        ("on 7 May 2023", "2023-05-07", "2023-05-07"),
        ("on May 7th, 2023", "2023-05-07", "2023-05-07"),
        ("on 25/12/2023", "2023-12-25", "2023-12-25"),
        ("married in June 2024.", "2024-06-01", "2024-06-30"),
        ("in 2024", "2024-01-01", "2024-12-31"),
        ("it closed in October", "2025-10-01", "2025-10-31"),
        ("it will close in October", "2026-10-01", "2026-10-31"),
        ("last spring", "2025-03-01", "2025-05-31"),
        ("last Friday", "2026-02-27", "2026-02-27"),
        ("last week", "2026-02-16", "2026-02-22"),
        ("two months ago", "2026-01-01", "2026-01-31"),
        ("shut from June to August", "2025-06-01", "2025-08-31"),
        ("from November to February 2024", "2023-11-01", "2024-02-29"),
        ("from 3 to 7 May 2025", "2025-05-03", "2025-05-07"),
        ("from May 3 to 7, 2025", "2025-05-03", "2025-05-07"),
        ("I was off feb 9-13", "2026-02-09", "2026-02-13"),
        ("it will run 3\N{EN DASH}7 May", "2026-05-03", "2026-05-07"),
        ("from May 3-7, 2025", "2025-05-03", "2025-05-07"),
        ("in June 10-12 people came", "2025-06-01", "2025-06-30"),
        ("between 2019 and 2021", "2019-01-01", "2021-12-31"),
        ("from 2024-01-05 to 2024-02-01", "2024-01-05", "2024-02-01"),
        ("we met on Friday", "2026-02-27", "2026-02-27"),
        ("we will meet on Friday", "2026-03-06", "2026-03-06"),
        ("it will open in two weeks", "2026-03-09", "2026-03-15"),
        ("she has taught for 5 years", "2021-01-01", "2026-03-01"),
        ("over the past two months", "2026-01-01", "2026-03-01"),
        ("in Q3 2024", "2024-07-01", "2024-09-30"),
    ],
)
def test_a_time_is_a_range_as_coarse_as_its_words(text, first, last):
    [found] = find_times(text, SUNDAY)
    assert (str(found.period.start.date()), str(found.period.end.date())) == (first, last)


@pytest.mark.parametrize(
    "text",
    [
        "ticket 2031",
        "it may rain",
        "on Thursday evenings",
        "30 February 2024",
        "01/02/2024",
        "10.2.0.0/16",
        "I built it in two weeks",
        "up from 2000 to 2100 users",
        "on Fridays",
        "3-7 may be enough",
        "rooms 3-7 marked",
        "from 3 to 7",
    ],
)
def test_what_only_looks_like_a_time_gives_none(text):
    assert find_times(text, SUNDAY) == []


def test_a_document_may_state_its_own_date():
    assert str(stated_date("# Minutes\n\n**Date:** 30 June 2017\n").date()) == "2017-06-30"
    assert stated_date("We met on 30 June 2017.") is None
