from datetime import datetime

import pytest

from memory.text.additions import with_additions_marked, with_dates, without_additions
from memory.text.dating import times_in
from memory.text.segments import Segment

WEDNESDAY = datetime.fromisoformat("2026-08-12T12:00Z")
SETTINGS = {"note": {}, "chat": {"speaker": "Ana"}, "handbook": {"headings": ("Staff guide",)}}


def times(text, setting="note"):
    return times_in(text, Segment("prose", 0, text, **SETTINGS[setting]), WEDNESDAY)


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize(
    "text",
    [
        "Allowances reset on February 1 every year.",
        "The holiday year starts on April 6.",
        "Staff who have worked here for over 2 years get a sabbatical.",
        "You must have been employed for 12 months.",
        "If a holiday falls on a Sunday, it is observed on Monday.",
        "Timesheets are due on Friday.",
        "Our annual retreat is in October.",
        "I usually call my mum on Sunday.",
        "I work from Monday to Friday.",
        "My birthday is on March 3.",
        "If it rains tomorrow we stay in.",
        "The course is taught in 1900 primary schools.",
        "The query finishes in 1900 ms.",
        "Sales grew by 2000.",
        "The price went from 1800 to 1950.",
        "I got a scarf from April.",
        "I built it in two weeks.",
        "She taught for 5 years.",
        "It was my last week at the mill.",
    ],
)
def test_a_rule_a_habit_a_condition_or_a_count_has_no_date(text, setting):
    assert times(text, setting) == []


@pytest.mark.parametrize("setting", ["note", "chat"])
@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Remind me on November 9.", "9 November 2026"),
        ("remind me on november 9 to buy a tree", "9 November 2026"),
        ("I booked a flight for November 9.", "9 November 2026"),
        ("The review has been postponed to Friday.", "14 August 2026"),
        ("The launch is on Friday.", "14 August 2026"),
        ("We're getting married in June.", "June 2027"),
        ("Alice said she will leave in October.", "October 2026"),
        ("It will open in two weeks.", "the week of 24 August 2026"),
        ("It closed in October.", "October 2025"),
        ("Started at the bakery on Monday.", "10 August 2026"),
        ("I ran every day last week.", "the week of 3 August 2026"),
        ("We sailed this weekend.", "the weekend of 8 August 2026"),
        ("I was wondering if you saw my mail yesterday.", "11 August 2026"),
        ("We met in March last year.", "2025"),
        ("In 2019 sales rose.", "2019"),
        ("She has taught for 5 years.", "since 2021"),
        ("I have lived here for over 10 years.", "since 2016 or earlier"),
        ("I sold it a few months ago.", "around May 2026"),
    ],
)
def test_one_occasion_is_dated_by_its_tense(text, label, setting):
    assert [time.period.label for time in times(text, setting)] == [label]
    assert without_additions(with_dates(text, times(text, setting)), text) == text


def test_an_added_date_is_told_from_one_that_the_source_gave():
    said = "We met on Monday (**3 May 2021**) and I sailed yesterday."
    fact = with_dates("We met on Monday (3 May 2021) and Ana sailed yesterday.", times("I sailed yesterday."))
    assert fact == "We met on Monday (3 May 2021) and Ana sailed yesterday (11 August 2026)."
    assert with_additions_marked(fact, said).endswith(
        "(3 May 2021) and Ana sailed yesterday [11 August 2026]."
    )
    assert without_additions(fact, said).endswith("(3 May 2021) and Ana sailed yesterday.")
