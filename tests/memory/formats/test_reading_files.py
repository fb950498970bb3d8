"""Bytes become the text that was saved, and reading stops where a limit is passed."""

import json

import pytest

from banks.errors import Refusal, TooLarge
from banks.input import limits
from memory.formats import markup_limits, pdf_words, pdfs, sheets, tables, web_pages
from tests import documents
from tests.memory.retain.test_uploads import text_of

NOTE = "The kiln is fired on Fridays. " * 34  # a kilobyte
FORMS = {"a.txt": "{}", "a.csv": "Note\n{}", "a.json": '["{}"]', "a.html": "<p>{}</p>"}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_a_short_text_is_read_as_it_was_saved(name, encoding):
    for text in ("€200", "20°C ± 2°", "é", "½ × ¾ µm", "“Zoë’s”"):
        assert text in text_of(name, FORMS[name].format(text).encode(encoding))


@pytest.mark.parametrize(
    ("declared", "encoding", "text"),
    [
        ("shift_jis", "shift_jis", "倉庫の鍵"),
        ("windows-1251", "cp1251", "Ключ"),
        ("ISO-8859-1", "cp1252", "“€200”"),
        ("windows-1252", "utf-16", "€200"),
        ("utf-16", "utf-8", "€200"),
        ("utf-8", "cp1252", "€200"),
        ("unheard-of", "utf-8", "€200"),
    ],
)
def test_a_page_is_read_in_the_charset_that_it_declares_where_that_can_be_true(declared, encoding, text):
    for padding in ("", " "):
        assert text_of("a.html", f'<meta charset="{declared}"><p>{text}{padding}'.encode(encoding)) == text


@pytest.mark.parametrize(
    "saved", ["鍵は、受付にあります。".encode("shift_jis"), "A note".encode("utf-16-le")]
)
def test_another_encoding_is_refused_and_not_guessed(saved):
    with pytest.raises(Refusal, match="not text in UTF-8"):
        text_of("a.txt", saved)


def test_a_bar_in_a_cell_stays_in_its_cell():
    assert text_of("a.csv", b"A,B\nx|y,z\\|\n").splitlines()[-1] == r"| x\|y | z\\\| |"


def calls_of(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given, **more: calls.append(1) or real(*given, **more))
    return calls


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(limits, "JSON_BYTES", 20 * len(NOTE))


def test_a_sheet_is_read_no_further_than_the_row_that_passes_the_limit(small_limit, monkeypatch):
    cells_read = calls_of(monkeypatch, sheets, "_cell_text")
    with pytest.raises(TooLarge, match="text of one file"):
        text_of("a.xlsx", documents.xlsx([[NOTE]] * 500))
    assert len(cells_read) == 20


def test_a_table_is_refused_for_its_size_before_a_later_row_is_parsed(small_limit):
    with pytest.raises(TooLarge):
        text_of("a.csv", (f"{NOTE}\n" * 21 + '"never closed').encode())


def test_data_that_repeats_a_long_key_is_set_out_no_further_than_the_limit(small_limit, monkeypatch):
    values_read = calls_of(monkeypatch, tables, "_inline")
    fields = {str(number): {"a": "b"} for number in range(500)}
    for value in ({NOTE: fields}, [{NOTE: fields}]):
        values_read.clear()
        with pytest.raises(TooLarge):
            text_of("a.json", json.dumps(value).encode())
        assert 0 < len(values_read) < 100


@pytest.mark.parametrize(
    ("name", "make"),
    [("a.docx", documents.docx), ("a.pptx", lambda text: documents.slides("A", text)), ("a.htm", str.encode)],
)
def test_markup_with_too_much_text_is_never_converted(small_limit, monkeypatch, name, make):
    conversions = calls_of(monkeypatch, web_pages, "Converter")
    with pytest.raises(TooLarge):
        text_of(name, make(NOTE * 21))
    assert not conversions


def test_a_pages_scripts_do_not_count_as_its_text(small_limit):
    assert text_of("a.html", f"<script>{NOTE * 21}</script><p>Short.</p>".encode()) == "Short."


def test_a_pdf_is_read_up_to_its_limit_and_no_page_further(monkeypatch):
    line = "The kiln is fired on Fridays."
    monkeypatch.setattr(pdfs, "MAX_CHARACTERS", 10 * len(line))
    assert text_of("a.pdf", documents.pdf(line, pages=10)).count(line) == 10
    pages_read = calls_of(monkeypatch, pdfs, "blocks_of")
    with pytest.raises(TooLarge, match="A PDF may have at most"):
        text_of("a.pdf", documents.pdf(line, pages=400))
    assert len(pages_read) == 10


def test_a_pdf_whose_page_holds_too_much_is_refused_by_its_reader():
    lines = "\n".join(["kiln " * 500] * (pdf_words.MAX_PAGE_CHARACTERS // 2000))
    with pytest.raises(TooLarge, match="a page 100,000 characters"):
        text_of("a.pdf", documents.pdf(lines))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", documents.word("<w:p/>" * markup_limits.MAX_TAGS), "500,000 tags"),
        ("a.docx", documents.zipped({"x.bin": "<a>" + "<b/>" * 2_000_000}), "500,000 tags"),
        ("a.html", b"<br>" * (markup_limits.MAX_TAGS + 1), "500,000 tags"),
        ("a.html", b"<div>" * 300 + b"Deep.", "nested"),
        ("a.html", b"<table>" + b"<tr><th colspan=1000 rowspan=0>a<td>b" * 200, "cells"),
        ("a.xlsx", documents.zipped({"xl/worksheets/a.xml": "<row>" + "<c/>" * 200_000}), "a row"),
    ],
    ids=["word", "renamed", "page", "deep", "spans", "row"],
)
def test_too_much_markup_is_refused(name, content, cause):
    with pytest.raises(TooLarge, match=cause):
        text_of(name, content)
