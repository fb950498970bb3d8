import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.passages.markup import clean, clean_markdown

MARKS = ["a ", "\n", "\r\n", "    ", "`", "```", "<li>", "<ul>", "</ul>", "<table>", "</table>", "</tr>", "█"]
MARKS += ['{% x "a b c d" %}', "](", "[", "![", ")", "<a href='x'>", "</a>", "http://x.y", ":::", "{{ a }}"]


@pytest.mark.parametrize(
    ("source", "page"),
    [
        ("{% note %}\nWear **gloves**.\n{% endnote %}", "Wear **gloves**."),
        ('See [kilns]({% page "/tools/kilns/" %}).', "See [kilns](/tools/kilns/)."),
        ("See [kilns]({% link tools/kilns.md %}).", "See [kilns](tools/kilns.md)."),
        ('See [kilns]({{< ref "kilns.md#heat" >}}).', "See [kilns](kilns.md#heat)."),
        ("See [kilns]({{ site.baseurl }}/kilns/).", "See [kilns](/kilns/)."),
        ('Ask in {% chat_room "glazes" %}.', "Ask in chat room `glazes`."),
        ('{% include "box.html"\n  text: "Never fire wet clay." %}', "Never fire wet clay."),
        ("{% if abroad %}Call first.{% endif %}", "{% if abroad %}Call first.{% endif %}"),
        ("!!! warning\n\n    Never fire wet clay.", "**Warning:**\n\nNever fire wet clay."),
        ("> [!NOTE]\n> It is hot.", "> **Note:**\n> It is hot."),
        ('Read <a class="x"\n href="https://k.example/a">this</a>.', "Read [this](https://k.example/a)."),
        ("One.<!-- draft\nprice -->\r\n\r\nTwo.", "One.\n\nTwo."),
        ("<ul>\n  <li>Bertha</li>\n  <li>Olga</li>\n</ul>", "- Bertha\n- Olga"),
        (
            "<table>\n<tr><th>Kiln</th><th>Heat</th></tr>\n<tr><td>Olga</td><td>900</td></tr></table>",
            "| Kiln| Heat|\n| --- | --- |\n| Olga| 900|",
        ),
        (
            "Kiln | Use\n--- | ---\nOlga | <ul><li>Raku</li><li>Salt</li></ul>",
            "Kiln | Use\n--- | ---\nOlga | • Raku • Salt",
        ),
        ("import Tabs from '@theme/Tabs';\n\n* TOC\n{:toc}\n\nIt is hot.", "It is hot."),
        ("![A kiln](https://k.example/k.png)", "[A kiln](https://k.example/k.png)"),
        ("Go to https://k.example/a_b.", "Go to <https://k.example/a_b>."),
        ("Type `<b>{% x %}` or <name>.\n\n```\n<br>\n```", "Type `<b>{% x %}` or <name>.\n\n```\n<br>\n```"),
        ("    The kiln is hot.\n    Stand back.", "The kiln is hot.\nStand back."),
        (
            "See [[A b#C d|this]]![[e.png]].%% f %% It is 10<sup>6</sup>.",
            "See [this](A%20b.md#C%20d). It is 10^6.",
        ),
        (
            "<table><tr><th>A</th><th>B</th></tr><tr><td rowspan=2>c</td><td>d</td></tr>"
            "<tr><td>e</td></tr></table>",
            "| A | B |\n| --- | --- |\n| c | d |\n| c | e |",
        ),
        ("- One\n- ████\n- Two ███ three", "- One\n- Two three"),
    ],
)
def test_a_teams_markdown_becomes_plain_markdown(source, page):
    def squeezed(text):
        return [" ".join(line.split()).replace(" |", "|") for line in text.strip().splitlines()]

    assert squeezed(clean_markdown(source)) == squeezed(page)


@given(st.lists(st.sampled_from(MARKS)).map("".join))
def test_every_character_keeps_its_place_in_the_source(text):
    mapped = clean(text, 7)
    assert len(mapped.offsets) == len(mapped.text) + 1
    assert mapped.offsets == sorted(mapped.offsets) and mapped.offsets[-1] == 7 + len(text)
