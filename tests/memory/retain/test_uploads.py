import json
import zipfile
from datetime import date
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from banks.input import limits
from banks.models import StoredFile
from banks.operations import runner
from memory.formats import files
from tests import documents

SENTENCE = "The kiln is fired on Fridays."
ROWS = [["Café", "Town", "Price"], ["Früh", "Köln", "3,50 €"], ["Señor", "León", "2,80 €"]]
CSV = 'Café,Town,Price\nFrüh,Köln,"3,50 €"\nSeñor,León,"2,80 €"\n'
ROW_FACTS = ["Café: Früh; Town: Köln; Price: 3,50 €", "Café: Señor; Town: León; Price: 2,80 €"]
HTML_ROWS = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in ROWS)


def upload(bank, named, **request):
    sent = [SimpleUploadedFile(name, content) for name, content in named.items()]
    return bank.client.post(f"{bank.path}/files/retain", {"files": sent, "request": json.dumps(request)})


def texts(bank):
    return [fact["text"] for fact in bank.facts()]


def text_of(name, content):
    return files.item_for(name, BytesIO(content))["content"]


@pytest.mark.parametrize(
    ("name", "content", "facts"),
    [
        ("a.pdf", documents.pdf(SENTENCE), [SENTENCE]),
        ("a.DOCX", documents.docx(SENTENCE, ROWS), [SENTENCE, *ROW_FACTS]),
        ("a.pptx", documents.slides("Studio", SENTENCE), [f"Studio: {SENTENCE}"]),
        ("a.xlsx", documents.xlsx([["Prices"], [], *ROWS]), ["Prices.", *ROW_FACTS]),
        ("a.html", f"<script>go()</script><table>{HTML_ROWS}</table>".encode("cp1252"), ROW_FACTS),
        ("a.csv", CSV.encode(), ROW_FACTS),
        (
            "a.json",
            json.dumps([dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]).encode(),
            ROW_FACTS,
        ),
        ("chat.json", b'[{"role": "user", "name": "Ann", "content": "I keep bees."}]', ["Ann keeps bees."]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_file_gives_its_facts(bank, name, content, facts):
    upload(bank, {name: content}, files_metadata=[{"document_id": "d", "tags": ["a"]}], document_tags=["b"])
    bank.settle()
    assert texts(bank) == facts
    assert bank.document("d")["tags"] == ["a", "b"] and not StoredFile.objects.exists()
    bank.assert_quotes([fact["evidence"][0] for fact in bank.facts()])


@pytest.mark.parametrize(
    "saved",
    [
        f"```csv\n{CSV}```\n".encode(),
        CSV.encode("utf-8-sig"),
        CSV.replace("\n", "\r\n").encode("utf-16"),
        CSV.replace("\n", "\r").encode("cp1252"),
        CSV.replace("\n", "\n\n,,\n").encode(),
        "\n".join(map(";".join, ROWS)).encode(),
        "\n".join(["sep=;", *map(";".join, ROWS)]).encode(),
        "\n".join(map("\t".join, ROWS)).encode("utf-16"),
    ],
    ids=["fenced", "bom", "utf-16", "cp1252", "blank rows", "semicolons", "hint", "tabs"],
)
def test_a_table_saved_another_way_gives_the_same_text(saved):
    assert text_of("PRICES.CSV", saved) == text_of("prices.csv", CSV.encode())


def test_a_title_above_the_header_leaves_the_table_as_it_was():
    table = text_of("a.csv", CSV.encode())
    assert text_of("a.csv", f"# Prices,,\n\n{CSV}".encode()) == f"Prices.\n\n{table}"


def test_a_sheet_keeps_its_values_as_they_are_shown():
    rows = [["Code", "Sum", "Share", "Day", "Note"], [42, 12345678.91, 0.15, date(2024, 5, 1), None]]
    text = text_of("a.xlsx", documents.xlsx(rows, {"A2": "00000", "C2": "0%"}))
    assert text.splitlines()[-1] == "| 00042 | 12345678.91 | 15% | 2024-05-01 |  |"


def test_each_bad_file_gets_its_own_message_and_the_rest_go_on(bank):
    bad = {
        "scan.pdf": (documents.pdf(""), "scan"),
        "locked.pdf": (documents.pdf(SENTENCE, locked=True), "encrypted"),
        "locked.docx": (files.LOCKED_OFFICE + bytes(600), "encrypted"),
        "empty.txt": (b"", "empty"),
        "cut.xlsx": (documents.xlsx(ROWS)[:900], "damaged"),
        "not.pdf": (b"hello", "damaged"),
        "open.csv": (b'a,b\n1,"2\n3,4\n', "line 2"),
        "cut.json": (b'{"a":\n', "line 2"),
        "photo.png": (b"\x89PNG", "These can"),
    }
    named = {name: content for name, (content, _) in bad.items()} | {"good.md": SENTENCE.encode()}
    *failed, _ = upload(bank, named).json()["operation_ids"]
    runner.work()
    for (name, (_, cause)), operation_id in zip(bad.items(), failed, strict=True):
        operation = bank.get(f"/operations/{operation_id}")
        named_file, _, message = operation["error_message"].partition(": ")
        assert (operation["status"], named_file) == ("failed", name) and cause in message
    assert texts(bank) == [SENTENCE] and not StoredFile.objects.exists()
    assert [each["title"] for each in bank.get("/documents")["items"]] == ["good.md"]
    assert "scan.pdf: The PDF holds no text" in bank.client.get("/banks/notes/documents").text


def test_a_file_past_a_limit_is_refused_at_once(bank, monkeypatch):
    with (
        zipfile.ZipFile(file := BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("word/document.xml", "w") as member,
    ):
        for _ in range(501):
            member.write(bytes(limits.MEGABYTE))
    response = upload(bank, {"small.docx": file.getvalue()})
    assert (response.status_code, response.json()["detail"]) == (
        413,
        "small.docx: A file may unpack to at most 500 MB.",
    )
    monkeypatch.setattr(limits, "FILE_BYTES", limits.MEGABYTE)
    assert upload(bank, {"big.txt": b"a" * (limits.MEGABYTE + 1)}).status_code == 413
    assert not bank.get("/operations")["total"]


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"files_metadata": [{}, {}]}, 400),
        ({"files_metadata": [{"timestamp": "soon"}]}, 422),
        ({"parser": "iris"}, 422),
    ],
)
def test_bad_options_are_refused_before_anything_is_kept(bank, request_, status):
    assert upload(bank, {"a.md": b"A note."}, **request_).status_code == status
    assert not StoredFile.objects.exists()


def test_a_waiting_file_neither_overwrites_a_later_text_nor_revives_a_deleted_document(bank):
    for name, place in [("a", "attic"), ("a", "barn"), ("b", "cellar"), ("c", "dairy")]:
        upload(bank, {"f.md": f"Clay is in the {place}.".encode()}, files_metadata=[{"document_id": name}])
    bank.retain("Clay is in the shed.", document_id="b")
    bank.retain("Clay is in the yard.", document_id="c")
    bank.delete("/documents/c")
    bank.settle()
    assert sorted(texts(bank)) == ["Clay is in the barn.", "Clay is in the shed."]


def test_the_console_takes_files(bank):
    sent = [SimpleUploadedFile("kiln.pdf", documents.pdf(SENTENCE)), SimpleUploadedFile("empty.md", b"")]
    page = bank.client.post("/banks/notes/documents/upload", {"files": sent}, follow=True)
    bank.settle()
    assert "empty.md: The file is empty." in page.text
    assert bank.document("kiln.pdf")["original_text"] == SENTENCE
