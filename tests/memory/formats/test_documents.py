"""Each kind of document says what its reader sees, with every value under its own name."""

from datetime import date, timedelta
from html import escape
from io import BytesIO

import pptx
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from memory.formats.number_formats import shown
from tests import documents
from tests.memory.formats.reading import read
from tests.memory.retain.test_uploads import text_of

PLANS = ["Plan: Team; Seats: 5; Price: 40", "Plan: Team; Seats: 10; Price: 70"]
ACCOUNT = [["Client", "Norland Foods"], ["Contact", "Petra Ilic"], ["Renewal", "1 May 2026"]]
PARTS = [["Part", "Count", "Price"], ["Hinge", "4", "12"], ["Latch", "1", "9"]]
WORK = [["Work", "Hours", "Cost"], ["Welding", "3", "240"], ["Painting", "2", "110"]]


def facts_of(rows):
    return ["; ".join(map(": ".join, zip(rows[0], row, strict=True))) for row in rows[1:]]


def html_table(rows):
    return "<table>" + "".join(f"<tr><td>{'<td>'.join(map(escape, row))}" for row in rows) + "</table>"


def in_every_format(rows):
    yield read("a.html", html_table(rows))
    yield read("a.docx", documents.docx("", rows))
    yield read("a.xlsx", documents.xlsx(rows))
    yield read("a.tsv", "\n".join(map("\t".join, rows)))
    yield read("a.pdf", documents.pdf("", rows=rows))


@pytest.mark.parametrize(
    "rows",
    [
        [["Command", "Use"], ["ls | wc", "Counts files"], ["a <!-- b ~~c", "d --> e~~"]],
        [["Product", "Price"], ["Hinge", "12"], ["Bolt", "On request"]],
        [["Region", "2025"], ["North", "12"], ["South", "9"]],
        [["Name", "Start Date"], ["Ana", "1 May 2026"], ["Ben", "2 May 2026"]],
        [["Department", "Manager"], ["Sales", "Ana Lind"], ["Customer care", "Ben Voss"]],
        [["Weight", "1 kg", "2 kg"], ["Near", "4", "6"], ["Far", "7", "9"]],
    ],
)
def test_a_header_names_the_values_below_it(rows):
    assert list(in_every_format(rows)) == [facts_of(rows)] * 5


@pytest.mark.parametrize(
    "rows",
    [
        ACCOUNT,
        [["Landlord", "Harlow Estates"], ["Tenant", "Ana Lind"], ["Agent", "Tariq Bell"]],
        [["Model", "XC90"], ["Colour", "Blue"], ["Year", "2019"]],
        [["Invoice", "7741"], ["Payer", "Kanda"]],
        [["Owner", "Priya"], ["Status", "Open"], ["Team", "Web"]],
    ],
)
def test_a_table_of_labels_has_no_header(rows):
    assert list(in_every_format(rows)) == [[": ".join(row) for row in rows]] * 5


@pytest.mark.parametrize(
    ("page", "said"),
    [
        (
            "<table><tr><th>Plan<th>Seats<th>Price<tr><td rowspan=2>Team<td>5<td>40<tr><td>10<td>70</table>",
            PLANS,
        ),
        (
            "<table><colgroup><col></colgroup><tr><th rowspan=2>Town<th colspan=2>Rent<tr><th>Low<th>High"
            "<tr><td>York<td colspan=2>9<tr><td colspan=3>Abroad<tr><td>Lima<td>4<td><p>5<p>6</table>",
            [
                "Town: York; Rent Low: 9; Rent High: 9",
                "Abroad:",
                "Abroad: Town: Lima; Rent Low: 4; Rent High: 5, 6",
            ],
        ),
        (
            "<table><caption>Stock</caption><tr><th>Part<th>Count<tr><td>Hinge<td>31",
            ["Stock:", "Stock: Part: Hinge; Count: 31"],
        ),
        ("<table><tr><th>Kiln<td>Olga<th>Fuel<td>Gas</table>", ["Kiln: Olga", "Fuel: Gas"]),
        (
            "<table><tr><td><h1>Kiln</h1><p>It is hot.<td><p>Stand back.</table>",
            ["Kiln: It is hot.", "Kiln: Stand back."],
        ),
        (
            "<style>.a{text-decoration:line-through}</style>"
            "<div class=a><p>Free.<p><b>Yes.</b></div><p>Paid.",
            ["Paid."],
        ),
        ("<nav>Home</nav><p hidden>Old.<p style='display: none'>Older.<p>New.<!-- Oldest. -->", ["New."]),
        ("<p>It is 10<span style='vertical-align:super'>-3</span> m<sup>2</sup>.", ["It is 10^-3 m^2."]),
        ("<p>It opened.<sup><a href='#n7'>[7]</a></sup> It shut.", ["It opened. It shut."]),
        (
            "<p>Type &lt;!-- a --&gt; or {{ b }}, 2*3*4 and a_b.",
            ["Type <!-- a --> or {{ b }}, 2*3*4 and a_b."],
        ),
        ("<ul><li><input type=checkbox> Backups are on</ul>", ["(not done) Backups are on"]),
        (
            "<p>Leave is paid.<sup><a id=r href=#n>1</a></sup>"
            "<ol><li id=n>Not for temps. <a href=#r>↩</a></ol>",
            ["Leave is paid (Not for temps).", "Leave is paid: Not for temps."],
        ),
        ("<p>It costs £4*.<p>* Without tax.", ["It costs £4 (Without tax).", "It costs £4: Without tax."]),
    ],
)
def test_a_web_page(page, said):
    assert read("a.html", page) == said


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_a_word_files_styles_and_footnotes():
    body = run("The limit is ") + run("5 ", "<w:dstrike/>") + run("secret ", "<w:vanish/>") + run("10")
    body += run("6", '<w:vertAlign w:val="superscript"/>') + run(" cells.")
    body += '<w:r><w:footnoteReference w:id="2"/></w:r>'
    note = f'<w:footnote w:id="2"><w:p>{run("Per sample.")}</w:p></w:footnote>'
    assert read("a.docx", documents.word(f"<w:p>{body}</w:p>", note)) == [
        "The limit is 10^6 cells (Per sample).",
        "The limit is 10^6 cells: Per sample.",
    ]


def test_a_word_files_equation():
    power = "<sSup><e><r><t>r</t></r></e><sup><r><t>2</t></r></sup></sSup>"
    fraction = f"<f><num>{power}</num><den><r><t>a+b</t></r></den></f>"
    equation = f'<oMath xmlns="http://schemas.openxmlformats.org/officeDocument/2006/math">{fraction}</oMath>'
    assert read("a.docx", documents.word(f"<w:p>{run('It is ')}{equation}</w:p>")) == ["It is (r^2)/(a+b)"]


def test_a_word_tables_merged_and_skipped_cells():
    def row(*cells, first="", before=""):
        styles = [first, "", ""]
        own = (
            f"<w:tc><w:tcPr>{styles[at]}</w:tcPr><w:p>{run(text)}</w:p></w:tc>"
            for at, text in enumerate(cells)
        )
        return f"<w:tr><w:trPr>{before}</w:trPr>{''.join(own)}</w:tr>"

    rows = row("Plan", "Seats", "Price") + row("Team", "5", "40", first='<w:vMerge w:val="restart"/>')
    rows += row("", "10", "70", first="<w:vMerge/>") + row("1", "9", before='<w:gridBefore w:val="1"/>')
    assert read("a.docx", documents.word(f"<w:tbl>{rows}</w:tbl>")) == [*PLANS, "Seats: 1; Price: 9"]


def test_slides():
    deck = pptx.Presentation()
    slide, hidden, untitled = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (1, 1, 6))
    slide.shapes.title.text, hidden.shapes.title.text = "Plans", "Old plans"
    hidden.element.set("show", "0")
    for text, style in [
        ("Free. ", {"strike": "sngStrike"}),
        ("It holds 10", {}),
        ("6", {"baseline": "30000"}),
    ]:
        added = slide.placeholders[1].text_frame.paragraphs[0].add_run()
        added.text = text
        added.font._element.attrib.update(style)
    table = slide.shapes.add_table(3, 3, 0, 0, 900, 900).table
    for at, text in enumerate(["Plan", "Seats", "Price", "Team", "5", "40", "", "10", "70"]):
        table.cell(*divmod(at, 3)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    slide.notes_slide.notes_text_frame.text = "Ask Ana."
    sales = CategoryChartData()
    sales.categories = ["May"]
    sales.add_series("Sales", [7])
    untitled.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 900, 900, sales)
    deck.save(file := BytesIO())
    assert read("a.pptx", file.getvalue()) == [
        *(f"Plans: {said}" for said in [*PLANS, "It holds 10^6", "Ask Ana."]),
        "Slide 3: May; Sales: 7",
    ]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (1200, '"£"#,##0.00', "£1,200.00"),
        (1200, "[$¥-411]#,##0", "¥1,200"),
        (1200.5, "#,##0.00\\ [$€-407]", "1,200.50 €"),
        (-1200, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_)', "-$1,200"),
        (0, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_)', "0"),
        (15, "0\\%", "15%"),
        (15, '0"%"', "15%"),
        (-0.155, "0%_);[Red](0%)", "-15.5%"),
        (0.15, '0.0% "a year"', "15.0% a year"),
        (1_500_000, '[>=1000000]0.0,,"M";0', "1.5M"),
        (1_500_000, "#,##0,", "1,500,000"),
        (5550123, "000\\-0000", "555-0123"),
        (12, 'General" kg"', "12 kg"),
        (0.25, "# ?/?", "0.25"),
        (1, '"Yes";;"No"', "Yes"),
        (7, ";;;", ""),
        (date(2026, 5, 1), "mmm-yy", "May 2026"),
        (timedelta(hours=37.5), "[h]:mm", "37:30"),
    ],
)
def test_a_number_keeps_its_signs_and_all_its_digits(value, number_format, text):
    assert shown(value, number_format) == text


def test_a_sheet_is_read_as_it_is_shown():
    def change(sheet):
        sheet.merge_cells("A2:A3")
        sheet.row_dimensions[4].hidden = sheet.column_dimensions["D"].hidden = True
        sheet["A5"].font = sheet["B5"].font = Font(strike=True)
        sheet["B6"] = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
        hidden = sheet.parent.create_sheet("Pay")
        hidden.append(["Ana earns 9."])
        hidden.sheet_state = "veryHidden"

    rows = [
        ["Plan", "Seats", "Price", "Margin"],
        ["Team", 5, 40, 1],
        [None, 10, 70, 2],
        ["Old", 1],
        ["Solo", 1],
    ]
    rows += [["Big\nHuge", None, "9*"], [], ["* Without tax"]]
    assert read("a.xlsx", documents.xlsx(rows, change=change)) == [
        *PLANS,
        "Plan: Big, Huge; Seats: 10^6; Price: 9 (Without tax)",
        "Big, Huge, 10^6, 9: Without tax",
    ]


@pytest.mark.parametrize(
    "rows",
    [[*PARTS, [], *WORK], [[*left, "", *right] for left, right in zip(PARTS, WORK, strict=True)]],
    ids=["stacked", "side by side"],
)
def test_two_tables_on_a_sheet_keep_their_own_headers(rows):
    said = facts_of(PARTS) + facts_of(WORK)
    assert read("a.xlsx", documents.xlsx(rows)) == read("a.csv", "\n".join(map(",".join, rows))) == said


def test_tables_of_one_sheet_are_told_apart_by_their_titles():
    rows = [["2025"], *PARTS[:2], [], ["2026"], *PARTS[::2]]
    assert read("a.xlsx", documents.xlsx(rows))[1::2] == [
        f"{year}: {said}" for year, said in zip((2025, 2026), facts_of(PARTS), strict=True)
    ]


def test_a_row_of_units_and_a_note_on_a_name_belong_to_the_header():
    assert read("a.csv", "Part,Price*\n,£\nHinge,4\n\n* Without tax") == [
        "Part: Hinge; Price (Without tax) £: 4",
        "Price: Without tax",
    ]


def test_a_table_of_words_is_known_by_the_names_in_its_header():
    staff, offices = [["Name", "Role"], ["Ana", "Chef"]], [["Office", "City"], ["North", "Leeds"]]
    assert read("a.xlsx", documents.xlsx([*staff, [], *offices])) == facts_of(staff) + facts_of(offices)


def test_a_pdfs_table_goes_on_under_a_groups_name_and_ends_where_a_narrower_one_starts():
    bolts, drivers = [["Bolt", "8", "2"], ["Nut", "9", "1"]], [["Driver", "Route"], ["Ana", "North"]]
    assert read("a.pdf", documents.pdf("", rows=[*PARTS, ["Fixings"], *bolts, *drivers])) == [
        *facts_of(PARTS),
        "Fixings:",
        *(f"Fixings: {said}" for said in facts_of([PARTS[0], *bolts])),
        *facts_of(drivers),
    ]


def test_a_gap_between_rows_starts_no_table():
    rows = [["Name", "Town"], ["Ana", "York"], [], ["Ben", "Lima"], ["Cy", "Oslo"]]
    assert read("a.xlsx", documents.xlsx(rows)) == facts_of(list(filter(None, rows)))


@pytest.mark.parametrize("columns", [(72, 222, 372), (72, 115, 148)], ids=["wide", "tight"])
def test_a_pdfs_tables_keep_their_rows(columns):
    data = documents.pdf("The gate is made to order.", rows=PARTS + WORK, columns=columns)
    assert read("a.pdf", data) == ["The gate is made to order.", *facts_of(PARTS), *facts_of(WORK)]


def drawn(text, x, y, size=10):
    return f"BT /F1 {size} Tf {x} {y} Td ({text}) Tj ET "


@pytest.mark.parametrize(
    "note",
    [drawn("1", 72, 103, 5) + drawn("Not for temps.", 77, 100, 8), drawn("1 Not for temps.", 72, 100, 8)],
    ids=["raised", "on the line"],
)
def test_a_pdfs_raised_struck_and_broken_words(note):
    more = drawn("Parking is free.", 72, 650) + "72 653 70 0.5 re f " + drawn("It holds 10", 72, 620)
    more += drawn("6", 119, 624, 6) + drawn("Leave is paid.", 72, 590) + drawn("1", 133, 594, 6)
    more += note + drawn("Page 1 of 1", 300, 30)
    assert read("a.pdf", documents.pdf("Claim a reim-\nbursement.", more=more)) == [
        "Claim a reimbursement.",
        "It holds 10^6",
        "Leave is paid (Not for temps).",
        "Leave is paid: Not for temps.",
    ]


def test_a_pdfs_table_goes_on_past_a_footer_and_a_wrapped_cell_stays_in_its_row():
    more = drawn("Bolt and", 72, 620) + drawn("washer", 72, 608) + drawn("8", 222, 620) + drawn("2", 372, 620)
    data = documents.pdf("", rows=PARTS, pages=2, more=more + drawn("Gate Works", 72, 30))
    assert read("a.pdf", data) == [*facts_of([*PARTS, ["Bolt and washer", "8", "2"]]) * 2, "Gate Works"]


def test_a_pdfs_two_columns_of_prose_are_no_table():
    columns = [
        ["The kiln is fired on Fridays and", "nobody opens it before Monday."],
        ["Glazes are kept in the cellar and", "they must never freeze there."],
    ]
    more = "".join(
        drawn(line, 72 + 250 * across, 700 - 12 * down)
        for across, lines in enumerate(columns)
        for down, line in enumerate(lines)
    )
    assert read("a.pdf", documents.pdf("", more=more)) == [" ".join(lines) for lines in columns]


@pytest.mark.parametrize(
    ("declared", "encoding", "text"), [("gb2312", "gbk", "朱镕基"), ("Shift_JIS", "cp932", "①鍵")]
)
def test_a_charset_is_found_far_down_and_read_as_browsers_read_it(declared, encoding, text):
    page = f'<!-- <meta charset="koi8-r"> --><style>{" " * 5000}</style><meta charset="{declared}"><p>{text}'
    assert text_of("a.html", page.encode(encoding)) == text
