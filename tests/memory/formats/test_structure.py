"""Headings that have no mark are found, and what only leads round a document or a site is left out."""

import pytest

from memory.formats.markdown import read_markdown
from tests.memory.formats.reading import read, statements

CONTENTS = "- [Fees](#fees)\n  - [Late fees](#late-fees)\n- [Keys](#keys)\n"


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_an_answer_stands_under_its_question(gap):
    text = f"# Pool\n\nQ: May I bring\n   a dog?{gap}A: No.\n\nQ: Is it heated?{gap}A: Yes.\n\nNot in May.\n"
    assert statements(text) == [
        "Pool › Q: May I bring a dog?: A: No.",
        "Pool › Q: Is it heated?: A: Yes.",
        "Pool › Q: Is it heated?: Not in May.",
    ]


def test_an_answer_whose_first_words_were_erased_is_no_part_of_its_question():
    said = statements("Q: Deep?\nA: Yes.\n\nQ: Cold?\n██████ Bring a towel.")
    assert said[1] == "Q: Cold?: ██████ Bring a towel."


def test_a_long_question_is_read_whole_and_ends_the_one_before():
    told = "I swim on most days. " * 15 + "Is there a pass?"
    said = statements(f"Q: Is it heated?\nA: Yes.\n\nQ: {told}\nA: No.")
    assert said == ["Q: Is it heated?: A: Yes.", f"Q: {told}", "Q: A: No."]


def test_among_bold_questions_a_bold_complaint_is_a_heading_and_a_label_is_not():
    text = (
        "**Is it deep?**\n\nYes.\n\n**Note**\n\nDive.\n\n**Is it cold?**\n\nNo.\n\n**I lost my key.**\n\nAsk."
    )
    assert statements(text) == [
        *("Is it deep?: Yes.", "Is it deep?: Note", "Is it deep?: Dive."),
        *("Is it cold?: No.", "I lost my key.: Ask."),
    ]


@pytest.mark.parametrize(
    "form", ["{} (2024-03-01)", "v{} - 1 March 2024", "Version {}", "Changes in {} (1 Mar 2024)"]
)
def test_a_change_stands_under_its_version(form):
    new, old = form.format("2.1.0"), form.format("2.0")
    said = statements(f"{new}\n\n* Exports are faster.\n\n{old}\n- Added exports.\n")
    assert said == [f"{new}: Exports are faster.", f"{old}: Added exports."]


@pytest.mark.parametrize(
    "text",
    [
        "Version 1.2\n\nThe pool is heated.",
        "2.5 kg flour\n\nSift it.\n\n1.5 l milk\n\nWarm it.",
        "Version 2.0 came out in 2019.\n\nVersion 3.0 came out in 2021.",
        "**Never run by the pool.**\n\nIt is wet.\n\n**Always shower before you swim.**\n\nUse soap.",
        "Version 3.0\n\nNew.\n\nVersion 2.0\n- Old.\nVersion 1.0\n- First.",
        "Q: Deep?\nA: Yes.\n\nQ: Cold?\nA: No.\nQ: Far?\nA: Yes.",
        "Q1: Sales rose.\n\nQ2: Sales fell.",
    ],
)
def test_other_lines_are_no_headings(text):
    assert {segment.headings for segment in read_markdown(text)} == {()}


def test_a_version_of_another_spelling_ends_the_one_before():
    text = "3.0 (2024-03-01)\n\nNew.\n\n2.1_01 trial, never released\n\nOdd.\n\n2.0 (2023-01-05)\n\nOld."
    assert statements(text)[1] == "2.1_01 trial, never released: Odd."


def test_a_title_may_have_a_line_above_it():
    assert statements("====\nPool\n====\n\nIt is heated.") == ["Pool: It is heated."]


@pytest.mark.parametrize("caption", ["", "## Table of contents\n\n", "**Contents:**\n"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_table_of_contents_says_nothing(caption, line_end):
    text = f"# Club\n\n{caption}{CONTENTS}\n## Fees\n\nIt costs £5.\n".replace("\n", line_end)
    assert statements(text) == ["Club › Fees: It costs £5."]


@pytest.mark.parametrize(
    "text", [f"These changed in May:\n\n{CONTENTS}", f"{CONTENTS}- Towels\n", f"- Towels\n{CONTENTS}"]
)
def test_links_that_say_something_stay(text):
    assert any("Late fees" in said for said in statements(text))


def test_a_sites_navigation_is_left_out_and_a_warning_beside_it_is_not():
    page = """<input type="checkbox" id="menu-toggle"><label class="toggle">Open menu</label>
    <div class="site-sidebar">Pages <a href="a.html">Home</a> <a href="b.html">About us</a></div>
    <h1>Lunch<a href="#lunch">¶</a></h1><ul class="menu"><li>Soup</li></ul>
    <div class="sidebar">Every dish here may hold traces of nuts, so always ask.
    <a href="n.html">More</a></div>"""
    assert read("lunch.html", page) == [
        "Lunch: Soup",
        "Lunch: Every dish here may hold traces of nuts, so always ask. More",
    ]


def test_questions_that_are_laid_out_as_a_table_each_keep_their_answer():
    pairs = list(enumerate([("Is it deep?", "Yes."), ("Is it cold?", "No."), ("Is it far?", "A mile.")], 1))
    links = "".join(f'<li><a href="faq.html#q{n}">{asked}</a></li>' for n, (asked, _) in pairs)
    rows = "".join(
        f'<tr id="q{n}"><td><b>1.{n}.</b></td><td><b>{asked}</b></td></tr>'
        f"<tr><td></td><td><p>{told}</p></td></tr>"
        for n, (asked, told) in pairs
    )
    said = read("faq.html", f"<ul>{links}</ul><table>{rows}</table>")
    assert said == ["Is it deep?: Yes.", "Is it cold?: No.", "Is it far?: A mile."]
