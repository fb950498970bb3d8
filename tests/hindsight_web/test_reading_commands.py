"""`ingest`, `recall`, `reflect` and `export-wiki`, against a real server."""

import json

import pytest

from banks.errors import Refusal
from hindsight_web.cli import main
from hindsight_web.cli.export_wiki import write_files

KILN = "The kiln is fired on Fridays."


@pytest.fixture(scope="module")
def pottery(server):
    items = [
        {"content": KILN, "document_id": "kiln.md", "tags": ["studio"]},
        {"content": "The shop sells \x1b[1mblue mugs.", "document_id": "shop.md"},
    ]
    server.call("POST", "pottery/memories", {"items": items})
    server.settle("pottery")


@pytest.fixture
def run(server, pottery, capsys):
    def run(*arguments):
        main([*map(str, arguments), "--url", server.url])
        return capsys.readouterr().out

    return run


def test_recall_prints_memories_with_their_documents(run):
    assert run("recall", "pottery", "When is the kiln fired?").startswith(
        f"1. {KILN}\n   observation; kiln.md\n"
    )
    assert "mugs" not in run("recall", "pottery", "mugs", "--tag", "studio")
    assert run("recall", "pottery", "mugs", "--type", "opinion") == "Nothing was found.\n"
    [best, *_] = json.loads(run("recall", "pottery", "kiln", "--type", "world", "--json"))["results"]
    assert (best["type"], best["evidence"][0]["quote"]) == ("world", KILN)


def test_a_memory_cannot_give_orders_to_the_terminal(run):
    printed = run("recall", "pottery", "mugs")
    assert "mugs" in printed and "\x1b" not in printed


def test_reflect_prints_the_answer_and_its_quotes(run):
    answer, _, quotes = run("reflect", "pottery", "When is the kiln fired?").rpartition("\n\n")
    assert "Fridays" in answer and "[1]" in answer
    assert quotes.startswith(f"[1] kiln.md: “{KILN}”")


def test_reprocess_reads_a_bank_again_and_waits_for_it(run, server):
    assert run("reprocess", "pottery") == "pottery: read again\n"
    assert server.call("GET", "pottery/documents/kiln.md/history")["items"][0]["kind"] == "reprocess"
    assert "observation; kiln.md" in run("recall", "pottery", "When is the kiln fired?")


def test_a_refusal_is_one_line_that_names_its_cause(run, tmp_path):
    for arguments, cause in (
        (["reflect", "nowhere", "Why?"], "no bank 'nowhere'"),
        (["recall", "pottery", "kiln", "--as-of", "soon"], "as_of: "),
        (["export-wiki", "nowhere", tmp_path / "wiki"], "no bank 'nowhere'"),
    ):
        with pytest.raises(SystemExit, match=cause):
            run(*arguments)
    assert not (tmp_path / "wiki").exists()


def test_an_exported_wiki_follows_the_bank_and_leaves_other_files_alone(run, server, tmp_path):
    def create(name):
        page = {"name": name, "source_query": "When is the kiln fired?"}
        return server.call("POST", "pottery/knowledge-base/pages", page)["page_id"]

    kept, gone = create("Kiln"), create("Firing")
    server.settle("pottery")
    server.call("PATCH", f"pottery/knowledge-base/pages/{kept}", {"content": "Fired on Mondays."})
    (tmp_path / "mine.md").write_text("Mine.")
    run("export-wiki", "pottery", tmp_path, "--history")
    assert f"[Kiln]({kept}.md)" in (tmp_path / "index.md").read_text()
    assert KILN in (tmp_path / f"{gone}.md").read_text() and KILN in (tmp_path / f"{kept}.log.md").read_text()

    server.call("DELETE", f"pottery/knowledge-base/nodes/{gone}")
    run("export-wiki", "pottery", tmp_path)
    assert {file.name for file in tmp_path.glob("*.md")} == {"index.md", f"{kept}.md", "mine.md"}

    (tmp_path / f"{kept}.md").write_text("My notes.")
    with pytest.raises(SystemExit, match=f"left as they are: {kept}.md"):
        run("export-wiki", "pottery", tmp_path)
    assert (tmp_path / f"{kept}.md").read_text() == "My notes."


def pages_in(folder):
    return {file.name: file.read_text() for file in folder.glob("*.md")}


def test_an_export_leaves_edited_files_as_they_are_until_they_are_deleted(tmp_path):
    write_files(tmp_path, dict.fromkeys(["a.md", "b.md", "gone.md"], "Old."))
    for name in ("a.md", "gone.md"):
        (tmp_path / name).write_text("Mine.")
    for text in ("New.", "Newer."):
        assert write_files(tmp_path, {"a.md": text, "b.md": text}) == ["a.md", "gone.md"]
        assert pages_in(tmp_path) == {"a.md": "Mine.", "b.md": text, "gone.md": "Mine."}
    (tmp_path / "a.md").unlink()
    assert write_files(tmp_path, {"a.md": "Newer."}) == ["gone.md"]
    assert pages_in(tmp_path) == {"a.md": "Newer.", "gone.md": "Mine."}


def test_a_file_listed_with_no_digest_is_taken_for_edited_unless_it_equals_its_page(tmp_path):
    for name, text in {".hindsight-wiki": "a.md\nb.md\n", "a.md": "Mine.", "b.md": "Old."}.items():
        (tmp_path / name).write_text(text)
    for text in ("Old.", "New."):
        assert write_files(tmp_path, {"a.md": text, "b.md": text}) == ["a.md"]
    assert pages_in(tmp_path) == {"a.md": "Mine.", "b.md": "New."}


def test_a_file_ingested_again_with_no_tag_keeps_its_tags_and_authority(run, server, tmp_path, capsys):
    def ingest(text, *options):
        (file := tmp_path / "fees.txt").write_text(text, "utf-8")
        with pytest.raises(SystemExit, match="0"):
            run("ingest", "fees", file, *options)
        return capsys.readouterr().out

    ingest("Ten.", "--tag", "hr")
    server.call("PATCH", "fees/documents/fees.txt", {"authority": "policy"})
    assert "1 unchanged" in ingest("Ten.") and "1 retained" in ingest("Twenty.")
    stored = server.call("GET", "fees/documents/fees.txt")
    assert stored["tags"] == ["hr"]
    assert stored["document_metadata"] == {"authority": "policy", "file_name": "fees.txt"}


@pytest.mark.parametrize("name", ["index.md", "../page.md"])
def test_an_export_writes_nothing_rather_than_replace_a_file_or_leave_its_folder(tmp_path, name):
    (folder := tmp_path / "wiki").mkdir()
    (folder / "index.md").write_text("Mine.")
    with pytest.raises(Refusal):
        write_files(folder, {"a.md": "A page.", name: "A page."})
    assert [(file.name, file.read_text()) for file in tmp_path.rglob("*.*")] == [("index.md", "Mine.")]
