"""A title is never an excerpt of its document."""

from hindsight_web.transfer.upgrading import upgrade
from memory.models import Document
from tests.people import person

SECRET = "QUINCE-41 opens the safe."
BEES = "Noor keeps bees on the roof."


def test_a_reader_is_shown_only_the_cited_words_of_an_untitled_document(bank):
    bank.learn(f"{SECRET}\n\n{BEES}", context="Noor's dismissal")
    bank.post("/knowledge-base/pages", {"name": "Bees", "source_query": "Where does Noor keep bees?"})
    bank.settle()
    [fact] = [each for each in bank.facts() if each["text"] == BEES]
    assert [each["title"] for each in bank.get("/documents")["items"]] == [""]
    assert SECRET in bank.client.get("/banks/notes/documents").text
    shown = person(bank, "reader").client.get(f"/banks/notes/quotes/{fact['id']}").text
    assert BEES in shown and "Untitled" in shown
    assert "QUINCE" not in shown and "dismissal" not in shown


def test_stored_excerpts_are_cleared_and_real_titles_stay(bank):
    bank.retain(f"\n# Roof\n\n{BEES}")
    bank.retain(BEES, metadata={"title": "Bees"})
    bank.retain(BEES, metadata={"file_name": "bees.txt"})
    bank.retain(f"{SECRET}\n\n# Later heading\n\n{BEES}", metadata={"title": ""})
    untitled = Document.objects.get(title="")
    bank.retain("# Appendix", document_id=untitled.public_id, update_mode="append", metadata={"title": "A"})
    Document.objects.filter(pk=untitled.pk).update(title=SECRET)
    upgrade(bank.row, 1)
    assert [each.title for each in Document.objects.order_by("pk")] == ["Roof", "Bees", "bees.txt", ""]
