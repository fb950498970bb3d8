"""A page, a deck or a PDF stands under its own title, in reading order, without what only frames it."""

import zipfile
from io import BytesIO

import pptx
import pytest
from pptx.util import Cm

from memory.formats.number_formats import shown
from memory.retain.chunking import read_segments
from memory.secrets.finding import find_secrets
from tests import documents
from tests.memory.formats.reading import read
from tests.memory.retain.test_uploads import text_of

BANNER = '<div><a href="../index.html"><img alt="Lido" src="a.png"></a><div>Swim more.</div></div>'
TOLD = "Members pay in January, at the gate or by bank transfer, and get a key for the year once they have."


@pytest.mark.parametrize(
    ("title", "opening"),
    [
        ("Fees", f"{BANNER}<h1>Fees</h1><h2>Paying</h2>"),
        ("Fees", f"{BANNER}<div>Fees</div><h1>Paying</h1>"),
        ("Fees", "<h2>Paying</h2>"),
        ("Fees | Lido", "<h1>Lido</h1><h2>Fees</h2><h3>Paying</h3>"),
        ("Lido: Fees", "<h2>Fees</h2><h2>Paying</h2>"),
        ("Untitled Document", "<h1>Fees</h1><h2>Paying</h2>"),
        ("Lido", "<h1>Fees</h1><h2>Paying</h2>"),
    ],
)
def test_a_page_opens_with_its_title(title, opening):
    page = f"<title>{title}</title>{opening}<p>{TOLD}</p><h5>Late</h5><p>Ask.</p>"
    assert text_of("a.html", page.encode()).startswith("# Fees\n")
    said = read("a.html", page)
    assert f"Fees › Paying: {TOLD}" in said and "Swim more" not in str(said)


def test_a_notice_above_the_title_stays_and_a_scripts_button_goes():
    page = f"""<title>Fees</title><div>Draft, see <a href="old.html">last year</a>.</div><h1>Fees</h1>
    <p>{TOLD} <button onclick="copy()">Copy</button></p><p>Press <button>Pay</button>.</p>"""
    assert read("a.html", page) == ["Fees: Draft, see last year.", f"Fees: {TOLD}", "Fees: Press Pay."]


def test_a_manuals_page_loses_its_frame_and_keeps_its_sections_whole():
    page = """<div class="navheader"><table><tr><th>Chapter 2. All that members must know about fees and keys
    <tr><td><a accesskey="p" href="a.html">Prev</a><td><a accesskey="n" href="b.html">Next</a></table></div>
    <h2>Flags</h2><div class="note"><h3>Note</h3><p>Look up.</p></div>
    <dl><dt>red<dd><p>Stay out.</p><p>It is rare.</p><dt>green<dd><p>Swim.</p></dl>
    <div class="footer" role="contentinfo">© Lido. Made with care.</div>"""
    said = ["Note:", "Look up.", "red: Stay out.", "red: It is rare.", "green: Swim."]
    assert read("a.html", page) == [f"Flags: {each}" for each in said]


def test_terms_share_their_definition_and_one_that_opens_with_code_swallows_nothing():
    page = """<dl><dt>-w</dt><dt>--wet</dt><dd><p>Allows swimming.</p><div><p>Bring a towel.</p></div></dd>
    <dt>Open the gate.</dt><dd><pre>gate --open</pre></dd></dl><h2>Fees</h2><p>Pay at once.</p>"""
    said = read("a.html", page)
    assert said[:2] == ["-w, --wet: Allows swimming.", "-w, --wet: Bring a towel."]
    assert "gate --open" in said[-2] and said[-1] == "Fees: Pay at once."


def test_a_byline_heads_nothing_and_a_footer_that_leads_to_the_index_goes():
    page = f"""<h1>Fees</h1><h3 class="author">Ana Reis</h3><p>{TOLD}</p>
    <div class="header">Next: <a href="b.html">Keys</a> [<a href="all.html" rel="index">Index</a>]</div>"""
    assert read("a.html", page) == ["Fees: Ana Reis", f"Fees: {TOLD}"]


GLOSSARY = [
    "<dt>Lane</dt><dd><p>I swim in one.</p><p>You may share yours.</p></dd>",
    "<dt><b>float</b></dt><dd><p>We lend them.</p><p>Bring your own!</p></dd>",
    "<dt>User</dt><dd>Anyone to whom we gave a key.</dd>",
    "<dt>Password</dt><dd>Tr0ub4dor-x91</dd>",
]


@pytest.mark.parametrize("opening", ["", "<h1>Words</h1>"])
@pytest.mark.parametrize("between", ["", "</dl></div><div><dl>"])
def test_the_terms_of_a_definition_list_are_no_speakers(opening, between):
    text = text_of("a.html", f"{opening}<div><dl>{between.join(GLOSSARY)}</dl></div>".encode())
    segments = read_segments(text)
    assert not any(segment.speaker for segment in segments)
    assert {"Lane: I swim in one.", "float: Bring your own!"} < {each.plain().text for each in segments}
    assert len(find_secrets(text)) == 1


def test_a_chat_on_a_page_is_still_one_beside_a_definition_list():
    chat = "<p>Ana: I swam.<p>Ben: Did you?<p>Ana: Yes, I did.<p>Ben: Me too."
    text = text_of("a.html", f"{chat}<dl>{GLOSSARY[0]}</dl>".encode())
    assert {segment.speaker for segment in read_segments(text)} == {"Ana", "Ben"}


def test_the_questions_of_a_definition_list_head_their_answers():
    page = "<dl><dt>Is it cold?<dd>Only in May.<dt>Who pays?<dd>Each member does.</dl>"
    assert read("a.html", page) == ["Is it cold?: Only in May.", "Who pays?: Each member does."]


def test_a_table_that_only_frames_tables_has_no_header():
    inner = "<tr><td><table><tr><th>{}<td>{}<tr><th>Phone<td>12</table><td>"
    page = f"<table>{inner.format('Owner', 'Ana')}{inner.format('Guard', 'Ben')}</table>"
    assert read("a.html", page) == ["Owner: Ana", "Phone: 12", "Guard: Ben", "Phone: 12"]


def test_rows_that_are_typed_into_one_are_parted():
    page = "<table><tr><th>Item<th>Cost<tr><td>Rent<br>Heat<br>Soap<td>€<br>900<br>80<br>7</table>"
    costs = {"Rent": 900, "Heat": 80, "Soap": 7}
    assert read("a.html", page) == [f"Item: {item}; Cost €: {cost}" for item, cost in costs.items()]


def deck_of(*boxes):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Lido"
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Flags"
    for text, *place in boxes:
        slide.shapes.add_textbox(*map(Cm, place)).text = text
    deck.save(file := BytesIO())
    return [said.removeprefix("Lido › Flags: ") for said in read("a.pptx", file.getvalue())]


def test_labels_beside_a_slides_paragraphs_name_them():
    said = deck_of(("Stay out.\nSwim.", 9, 4, 9, 8), ("Red", 1, 3.8, 6, 3), ("Green", 1, 8, 6, 3))
    assert said == ["Red: Stay out.", "Green: Swim."]


def test_a_slides_columns_stay_under_their_labels():
    labels = ("Green", 9, 3.9, 7, 1), ("Red", 1, 4, 7, 1)
    said = deck_of(*labels, ("Stay out.\nWait.", 1, 6, 7, 5), ("Swim.\nDive.", 9, 6, 7, 5))
    assert said == ["Red", "Stay out.", "Wait.", "Green", "Swim.", "Dive."]


def drawn(*lines):
    return "".join(f"BT /F1 {size} Tf {x} {y} Td ({words}) Tj ET " for words, size, x, y in lines)


def test_a_pdf_stands_under_its_title_without_its_contents():
    names = ["Fees", "Keys", "Hours"]
    lines = [("Lido", 16, 72, 720), ("Contents", 20, 72, 690)]
    lines += [(f"{name} {'.' * 20} {at + 2}", 10, 72, 660 - 12 * at) for at, name in enumerate(names)]
    for at, name in enumerate(names):
        top = 580 - 120 * at
        lines += [
            (f"Chapter {at + 1}", 16, 72, top),
            (name, 20, 72, top - 30),
            ("Ask at the gate." * 2, 10, 72, top - 60),
        ]
    said = read("a.pdf", documents.pdf("", more=drawn(*lines)))
    assert [each.partition(":")[0] for each in said] == [
        f"Lido › Chapter {at}. {name}" for at, name in enumerate(names, 1)
    ]


def test_a_price_list_is_no_table_of_contents():
    text = "\n".join(f"{name} {'.' * 20} 4" for name in ("Soup", "Tea", "Cake"))
    assert text_of("a.pdf", documents.pdf(text)) == "Soup … 4\nTea … 4\nCake … 4"


def test_two_numbered_headings_in_a_row_are_no_table():
    lines = [("2", 16, 72, 640), ("Fees", 16, 120, 640), ("2.1", 13, 72, 615), ("Late", 13, 120, 615)]
    pdf = documents.pdf(TOLD, more=drawn(*lines, ("Ask.", 10, 72, 590)))
    assert read("a.pdf", pdf)[-1] == "2 Fees › 2.1 Late: Ask."


@pytest.mark.parametrize("header", ["Lido rules 3 / 21", "Lido rules iv"])
def test_a_running_header_is_kept_once_where_pages_inherit_their_size(header):
    pdf = documents.pdf(TOLD, pages=3, more=drawn((header, 10, 72, 800), ("7", 10, 300, 100)))
    own, inherited = b"/MediaBox [0 0 612 792]", b"/Type /Pages /MediaBox [0 0 595 842]"
    text = text_of("a.pdf", pdf.replace(own, b"").replace(b"/Type /Pages", inherited))
    assert text.split("\n\n") == [TOLD] * 3 + ["Lido rules"]


def test_a_word_file_may_have_a_style_with_no_type_or_id():
    with zipfile.ZipFile(BytesIO(documents.docx("Swim."))) as given:
        members = {name: given.read(name) for name in given.namelist()}
    main = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    members["word/styles.xml"] = f'<w:styles xmlns:w="{main}"><w:style/></w:styles>'
    assert read("a.docx", documents.zipped(members)) == ["Swim."]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (741.200000000001, "741.2"),
        (0.299999999999997, "0.3"),
        (1.0000001, "1.0000001"),
        (1 / 3, f"0.{'3' * 15}"),
    ],
)
def test_a_number_loses_only_the_noise_of_binary_arithmetic(value, text):
    assert shown(value, "General") == text


def test_a_note_above_a_table_gets_one_stop():
    assert read("a.csv", '"As of May,"\nPart,Count,Price\nHinge,4,12\n')[0] == "As of May."
