"""Markdown says what its reader sees."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.formats.markdown import read_markdown
from memory.retain.chunking import read_segments, split_into_chunks
from memory.text.terms import terms_of
from memory.text.visible import visible
from tests.memory.formats.reading import statements

FEE = "The fee is 40 euros."
TABLE = "| Item | Due |\n| --- | --- |\n"


@pytest.mark.parametrize(
    "text",
    [
        f"{FEE}\n\n<!-- The fee is 30 euros.\n\n# Old\n\nOr 20. -->",
        f"<!-- draft --> {FEE}",
        f"{FEE}%% or 30? %%\n\n%%\nOld.\n\nOlder.\n%%",
        f"{{% comment %}}Old.{{% endcomment %}}\n{FEE}\n\n[//]: # (Old.)\n\n{{/* Old. */}}",
        "The fee is ~~30~~ 40 euros.",
        "The fee is 40 euros ~~or 30~~.",
        "**~~It is free.~~** The fee is <del>30</del> 40 euros.\r\n\r\n- ~~Bring cash.~~\r\n",
        'The fee is <span style="text-decoration: line-through">30</span> <b>40</b> euros.',
        f"---\nlayout: page\nnav_order: 3\nanything: else\n...\n\n{FEE}",
        f"---\r\ntags:\r\n  - fees\r\ncreated: <% tp.date.now() %>\r\n---\r\n{FEE}",
        f'+++\nweight = 3\n[params]\ncolour = "red"\n+++\n{FEE}',
        f'{{% include "box.html" %}}\n{{{{< note >}}}}{FEE}{{{{< /note >}}}}\n\nDate: {{{{date}}}}',
        f'{{% include "box.html" text="{FEE}" %}}',
        "The fee is ==40 euros==. ^a81f3c\n\n![Untitled](a.png)",
        "The fee is \x1b[1;31m40\x1b[0m euros.",
        "The fee is 40 euros.[[7]](#n7)",
        "The fee is 40 euros.[7][8]",
        "The fee is 40 euros.[^7]",
        "The fee is 40 euros.[[note 3]](https://a.example/b_(c))",
        "The [[Prices/Fees|fee]] is 40 eu\xadros.",
    ],
)
def test_what_is_unseen_struck_or_only_a_mark_is_not_said(text):
    assert statements(text) == [FEE]


@pytest.mark.parametrize(
    "text",
    [
        "Write `<!-- x -->`, `~~x~~` or `[[x]]` there.",
        "It printed 5%% and then 10%% more.",
        "A comment opens with <!-- and goes on.",
        "I put {% csrf_token %} and {{ form }} in a <div>.",
        "Test a == b and c == d with [[ -f x ]] or [[1, 2]] and [^a].",
        "It takes ~5 to ~~ 10 days.",
        "The room has 10 m² and 10² tiles.",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert statements(text) == [text]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("```\n<!-- a -->\n\x1b[32m{{ b }}\x1b[0m\n```", ["<!-- a -->\n{{ b }}"]),
        ("# Fees\nIt costs {{ fee }} euros.", ["Fees: It costs … euros."]),
        ("{% if abroad %}Call first.{% endif %}", ["If abroad, Call first."]),
        ('Ask in {% chat_room "glazes" %}.', ["Ask in chat room glazes."]),
        ("# ~~Old plan~~\nSell it.", ["~~Old plan~~: Sell it."]),
        ("# Kiln <!-- new --> #\nIt is hot.", ["Kiln: It is hot."]),
        ('{\n  "title": "Kiln",\n  "weight": 3\n}\n\nIt is hot.', ["Kiln: It is hot."]),
        ("- [ ] Backups are on\n- [x] It is paid", ["(not done) Backups are on", "(done) It is paid"]),
        ("See [[Fees#Firing]] and ![[plan.png|400]] [[2026-03-02]].", ["See Fees › Firing and  2026-03-02."]),
        ("It is due.^[Not in May.] Pay.", ["It is due (Not in May). Pay."]),
        ("See [the [new] rules](a.md).", ["See the [new] rules."]),
        (
            "It holds 10<sup>6</sup> of CO<sub>2</sub> by the 3<sup>rd</sup>.",
            ["It holds 10^6 of CO₂ by the 3rd."],
        ),
        ("Claim a reim-\nbursement for part-\ntime work.", ["Claim a reimbursement for part-time work."]),
        ("> [!warning] Dust\n> Wear a mask.", ["Warning: Dust", "Wear a mask."]),
        (f"{TABLE}<!-- | Sign | 3 | -->\n| ~~Van~~ | ~~4~~ |\n| Rack | 5 |", ["Item: Rack; Due: 5"]),
        (f"{TABLE}| `a | b` | [[c|Kanda]]<br>e |", ["Item: `a | b`; Due: Kanda, e"]),
        (
            f"{TABLE}| A | 1 |\n| - | - |\n| B | 2 |",
            ["Item: A; Due: 1", "Item: -; Due: -", "Item: B; Due: 2"],
        ),
        (
            f"{TABLE}| A | 1 |\nPay.\n| Job | Cost |\n|-|-|\n| B | 2 |",
            ["Item: A; Due: 1", "Pay.", "Job: B; Cost: 2"],
        ),
        (
            "| **Client** | Norland |\n|---|---|\n| **Contact** | Petra |",
            ["Client: Norland", "Contact: Petra"],
        ),
        (
            "<table>\n<tr><th>Plan<th>Seats</tr>\n\n"
            "<tr><td rowspan=2>Team<td>5</tr><tr><td>10</tr>\n</table>",
            ["Plan: Team; Seats: 5", "Plan: Team; Seats: 10"],
        ),
        (
            "Staff get leave.[^a] Lunch is free.\n\n# Notes\n[^a]: Not interns.\n[^b]: Unused.",
            [
                "Staff get leave (Not interns). Lunch is free.",
                "Staff get leave: Not interns.",
                "Notes: Unused.",
            ],
        ),
        (
            "Rent¹ is due.\n\n¹ Not water.\n\nTax¹ is due.\n\n¹ In May.",
            ["Rent (Not water) is due.", "Rent: Not water.", "Tax (In May) is due.", "Tax: In May."],
        ),
    ],
)
def test_markdown_is_read_as_it_is_meant(text, said):
    assert statements(text) == said


@pytest.mark.parametrize(
    ("other", "day"),
    [("14/05/2026", " (2 March 2026)"), ("05/14/2026", " (3 February 2026)"), ("04/05/2026", "")],
)
def test_a_dates_column_tells_day_from_month(other, day):
    assert statements(f"{TABLE}| A | 02/03/2026 |\n| B | {other} |")[0] == f"Item: A; Due: 02/03/2026{day}"


def test_a_column_that_contradicts_itself_tells_nothing():
    rows = "| A | 02/03/2026 |\n| B | 14/05/2026 |\n| C | 05/14/2026 |"
    assert statements(TABLE + rows)[0] == "Item: A; Due: 02/03/2026"


def test_a_chunk_is_read_again_when_its_footnote_changes():
    def digest(note):
        return split_into_chunks(f"Staff get leave.[^1]\n\n# Notes\n\n[^1]: {note}", 1000, "")[0].digest

    assert digest("Not interns.") == digest("Not interns.") != digest("Not temps.")


def test_a_text_that_is_all_comment_says_nothing():
    assert [segment.source.strip() for segment in read_segments("<!-- The fee is 30. -->")] == [""]


def test_in_a_chat_a_comment_is_what_is_talked_about():
    said = read_markdown("Delete <!-- old --> on ~~Monday~~ Friday.\n%% private %%", is_said=True)
    assert [segment.plain().text for segment in said] == ["Delete <!-- old --> on Friday."]


def test_a_power_is_not_found_as_another_number():
    assert terms_of("10⁶") == terms_of("10^6") != terms_of("106")


def test_a_korean_word_of_one_syllable_is_found_before_its_particle():
    assert set(terms_of("차")) < set(terms_of("집에 차가 있다"))


MARKS = [
    "a ",
    "\n",
    "\r\n",
    "\r",
    "    ",
    "`",
    "```",
    "<!--",
    "-->",
    "%% ",
    "~~",
    "{{",
    "}}",
    "- ",
    "# ",
    "|",
    "|-|",
]
MARKS += [
    "[^1]",
    "[^1]: ",
    "¹",
    "<table><tr><td>",
    "</table>",
    "---",
    "k: v",
    "> ",
    "[[",
    "]]",
    "===",
    "{% if a %}",
]


@given(st.lists(st.sampled_from(MARKS)).map("".join))
def test_every_character_keeps_its_place(text):
    assert len(visible(text)) == len(text) and "\0" not in visible(text)
    assert "".join(chunk.text for chunk in split_into_chunks(text, 30, "")) == text
    for segment in read_markdown(text):
        assert 0 <= segment.start <= segment.end <= len(text) and segment.cells()
