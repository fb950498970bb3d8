"""A plain text's layout and reStructuredText's marks give the same structure as Markdown's."""

import re
from textwrap import dedent, indent

import pytest

from banks.errors import TooLarge
from memory.formats import rst_html
from memory.formats.markdown import read_markdown
from memory.secrets.finding import find_secrets
from tests import documents
from tests.memory.formats.reading import read
from tests.memory.retain.test_uploads import text_of

HEATED = "The pool is heated from the first of May to the end of the summer."
KEYS = "Every member is given a key to the gate when the fee has been paid."


@pytest.mark.parametrize("margin", ["", "   "])
def test_numbered_lines_are_headings_under_the_title(margin):
    text = f"      Club rules\n\n1. Pool\n\n  1.1. Water\n\n{margin}{HEATED}\n\n  1.2. Gate\n\n{margin}{KEYS}"
    assert read("a.txt", f"{text}\n\n2. Fees\n\n{margin}Ask.") == [
        f"Club rules › Pool › Water: {HEATED}",
        f"Club rules › Pool › Gate: {KEYS}",
        "Club rules › Fees: Ask.",
    ]


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_line_left_of_the_text_is_its_heading(gap):
    said = read("a.txt", f"    Read this.\n\nWater{gap}    {HEATED}\n\nGate{gap}    {KEYS}\n")
    assert said == ["Read this.", f"Water: {HEATED}", f"Gate: {KEYS}"]


def test_each_kind_of_underline_is_a_level():
    said = read("a.txt", f"Pool\n****\n\nWater\n~~~~~\n\n{HEATED}\n\nGate\n~~~~\n{KEYS}\n")
    assert said == [f"Pool › Water: {HEATED}", f"Pool › Gate: {KEYS}"]


def test_an_indented_list_under_its_lead_in_has_items():
    text = "A guard may:\n     1. Close the pool\n        at dusk.\n     2. Lend:\n          o towels\n"
    assert read("a.txt", text) == [
        *("A guard may:", "A guard may: Close the pool at dusk.", "A guard may: Lend:", "Lend: towels")
    ]


def test_a_term_names_the_words_below_it():
    text = "red\n      no one may go into the water\n\ngreen\n      the whole of the pool is open\n"
    assert read("a.txt", text) == [
        "red: no one may go into the water",
        "green: the whole of the pool is open",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1. Towels\n\n2. Soap\n\n3. Keys\n",
        "To get in:\n\n1. Find the gate\n\nIt is green.\n\n2. Turn the key\n\nPush hard.\n",
        f"1. Pool\n\nDeep.\n\n2. Gate\n\nGreen.\n\n3. {HEATED} {KEYS}\n\nAsk.\n",
        "1. Pool\n\nDeep.\n2. Gate\n\nGreen.\n\n3. Fees\n\nAsk.\n",
        "# Pool\n\n1. Water\n\nWarm.\n\n2. Gate\n\nGreen.\n",
        f"Pool\n====\n\n{HEATED}\n\nGate\n----\n\n{KEYS}\n",
        f"{HEATED}\n\n\tif (warm)\n\t\topen();\n\n\t- old\n\t+ new\n",
        f"{HEATED} It opens at\n9. Then it fills.\n",
        "[2024-09-20 16:30] Omar: Bring:\n     1. towels\n     2. soap\n[2024-09-20 16:31] Ana: I will.\n",
    ],
)
def test_lists_code_markdown_and_chats_stay_as_they_are(text):
    assert text_of("a.txt", text.encode()) == text


def code_in(text):
    segments = read_markdown(text_of("a.txt", text.encode()))
    return [dedent(segment.source) for segment in segments if segment.kind == "code"]


TAGS = "A swimmer <I> books <b>one</b> lane as <day>:<details>, with <!-- a note --> and <br> after it."


@pytest.mark.parametrize("form", ["{}", "Read this.\n\n    {}", "Q: Who?\nA: {}\n\nQ: When?\nA: Now."])
def test_angle_brackets_in_a_plain_text_are_text(form):
    assert TAGS in str(read("a.txt", form.format(TAGS)))


def test_angle_brackets_in_a_pdf_are_text():
    assert read("a.pdf", documents.pdf(TAGS)) == [TAGS]


def test_code_addresses_and_placeholders_keep_their_angle_brackets():
    text = "Ask <ana@lido.example>, see <https://lido.example> or type `<b>`:\n\n    book <day> --now\n"
    assert text_of("a.txt", text.encode()) == text
    assert not find_secrets(text_of("a.txt", b"Log in with password: <password>"))


COMMANDS = "pump stop\ncat >pump.conf <<END\n\n[Pump]\nSpeed=2\nEND"
TABLE = "Day   Opens  Guard\n------------------\nMon   9      Ana\n\nFri   7      Ben\nSun   8      Ida"
BOXES = "+------+\n| pump | --> pool\n+------+"
TREE = "┌──────┐\n│ pump │\n└──┬───┘\n   v"


@pytest.mark.parametrize("block", [COMMANDS, TABLE, BOXES, TREE])
@pytest.mark.parametrize(
    ("above", "spaces"),
    [("Like so:\n\n", 2), ("Like so:\n", 3), (" * Like so:\n", 5), ("Q: How?\nA: So:\n\n", 2)],
)
def test_commands_tables_and_diagrams_keep_their_lines(block, above, spaces):
    text = f"{above}{indent(block, ' ' * spaces)}\n\nQ: Why?\nA: {HEATED}\n"
    assert code_in(text) == [block] and HEATED in read("a.txt", text)[-1]


@pytest.mark.parametrize("above", ["", "Hours:\n", "Hours\n=====\n"])
def test_a_table_needs_no_indent(above):
    assert code_in(f"{above}{TABLE}\n") == [TABLE]


@pytest.mark.parametrize(
    "lines",
    [
        "the pool is heated from the first of May\nand is closed for the winter",
        "Bring towels (two each)",
        "https://lido.example/a\nhttps://lido.example/b",
        "Owner:    Ana\nPhone:    12",
        "1.   towels\n2.   soap",
        "| Day    | Opens |\n| ------ | ----- |\n| Monday | 9     |",
    ],
)
def test_indented_prose_fields_lists_and_markdown_tables_are_no_code(lines):
    assert not code_in(f"Note this:\n\n{indent(lines, '  ')}\n")


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("Club rules\n----------\n\n{}", "Club rules"),
        ("      Club rules\n      ==========\n\n{}", "Club rules"),
        ("Club rules\n----------\n\nPOOL\n====\n\nWater\n-----\n\n{}", "Club rules › POOL › Water"),
        ("Club rules\n==========\n\nPool\n====\n\n{}", "Club rules › Pool"),
        ("Club rules\n**********\n\n1. Gate\n\nGreen.\n\n2. Pool\n\n{}", "Club rules › Pool"),
        ("Club rules\n----------\n\nQ: Who?\n\nAll.\n\nQ: When?\n\n{}", "Club rules › Q: When?"),
    ],
)
def test_an_underlined_opening_line_is_the_title(text, path):
    assert text_of("a.txt", text.format(HEATED).encode()).startswith("# Club rules\n")
    assert read("a.txt", text.format(HEATED))[-1] == f"{path}: {HEATED}"


def test_restructured_text_loses_the_fields_that_only_sphinx_reads():
    assert read("a.rst", ":orphan:\n:Owner: Ana\n\nSwim.") == ["Owner: Ana", "Swim."]


def test_restructured_text_keeps_the_words_of_sphinxs_marks():
    text = """\
====
Pool
====

.. toctree::

   fees

Gate
----

See :ref:`the rules <rules>`, :func:`~gate.open` and `keys`_ at |club| [#]_.

.. |club| replace:: the club
.. [#] Not in May.

.. warning:: The floor
   is wet.

.. py:function:: swim(laps)
   :noindex:

   Counts laps.

.. code-block:: python
   :caption: Three

   swim(3)

.. list-table::
   :header-rows: 1

   * - Day
     - Opens
   * - Monday
     - 9

+---+
| Torn |
+---+
"""
    assert re.split(r"\n{2,}", text_of("a.rst", text.encode())) == [
        *("# Pool", "## Gate", "See the rules, `gate.open` and keys at the club [^1]."),
        *("Warning: The floor is wet.", "Function: swim(laps)", "Counts laps.", "```\nswim(3)\n```"),
        *(
            "| Day | Opens |\n| --- | --- |\n| Monday | 9 |",
            "```\n+---+\n| Torn |\n+---+\n```",
            "[^1]: Not in May.",
        ),
    ]


def test_restructured_text_reads_no_other_file(tmp_path):
    (other := tmp_path / "other.txt").write_text("Quince")
    forms = ["include:: {}", "literalinclude:: {}", "raw:: html\n   :file: {}", "csv-table::\n   :file: {}"]
    text = text_of("a.rst", "".join(f".. {form.format(other)}\n\nSwim.\n\n" for form in forms).encode())
    assert text.count("Swim.") == len(forms) and "Quince" not in text


def test_restructured_text_with_too_long_a_line_is_refused():
    with pytest.raises(TooLarge, match="A line"):
        text_of("a.rst", b"a" * (rst_html.MAX_LINE_LENGTH + 1))
