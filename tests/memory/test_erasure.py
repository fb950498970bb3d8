import json
from ipaddress import ip_network

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.api import FACTS
from tests.beliefs import current, history, named, tables_with
from tests.server import free_port


def erase(bank, words):
    return bank.delete(f"/memories/{named(bank.facts(), words)['id']}")


def test_erasing_a_fact_masks_its_span_and_leaves_the_other_quotes_exact(bank):
    bank.learn("The gate code is 5582. The lift is broken. Noor keeps bees.")
    [document] = bank.get("/documents")["items"]
    page = bank.create_page("Gate", "What is the gate code?")
    assert "5582" in bank.page(page)["body"]
    assert erase(bank, "5582")["deleted_count"] == 1
    assert not tables_with("5582")
    masked = bank.document(document["id"])
    assert masked["original_text"] == f"{'█' * 22} The lift is broken. Noor keeps bees."
    assert masked["content_hash"] != document["content_hash"]
    bank.post(f"/documents/{document['id']}/reprocess")
    bank.settle()
    assert current(bank) == ["The lift is broken.", "Noor keeps bees."]
    bank.assert_quotes([quote for each in bank.memories() for quote in each["evidence"]])


def test_an_erased_question_leaves_the_answer_that_it_cued(bank):
    bank.learn("Ida: Did the Zorvath clinic call about the biopsy?\nOmar: I booked a taxi for Tuesday.")
    assert "taxi" in " ".join(bank.recalled("Zorvath", types=["observation"]))
    erase(bank, "Zorvath")
    assert not tables_with("zorvath") and not tables_with("biopsy")
    assert "taxi" in bank.recalled("taxi")[0]


def test_a_fact_that_borrowed_erased_words_is_cut_back_to_its_own(bank, llm):
    llm.on("consolidation", {})
    drafts = [
        {"quote": "Zorvath runs the night shift.", "fact": "Zorvath runs the night shift."},
        {"quote": "He holds the spare key.", "fact": "Zorvath holds the spare key."},
    ]
    llm.on("retain", {"facts": drafts})
    bank.learn("Zorvath runs the night shift. He holds the spare key.")
    assert "Zorvath holds the spare key." in current(bank)
    erase(bank, "night shift")
    assert not tables_with("zorvath")
    bank.settle()
    assert current(bank) == ["He holds the spare key."]


def test_erasure_reaches_earlier_versions_of_the_document(bank):
    bank.learn("The gate code is 5582. The lift is broken.", document_id="d")
    bank.learn("The gate code is 5582. Noor keeps bees.", document_id="d")
    erase(bank, "5582")
    assert tables_with("bees") and not tables_with("5582")


def test_an_erased_earlier_state_leaves_the_belief_that_told_of_it(bank):
    bank.learn("Ida lives in Oslo.", timestamp="2025-01-01", document_id="old")
    bank.learn("Ida lives in Lima.", timestamp="2025-04-01")
    bank.create_page("Ida", "Where does Ida live?")
    bank.delete("/documents/old")
    assert not tables_with("oslo")
    assert current(bank) == ["Ida lives in Lima."]


def test_a_history_keeps_what_came_from_other_sources(bank):
    bank.learn("Noor keeps bees.")
    bank.learn("Noor keeps bees in Zorvath.", document_id="d")
    bank.delete("/documents/d")
    [belief] = bank.observations()
    assert [(each["cause"], each["previous_text"], each["text"]) for each in history(bank, belief)] == [
        ("created", "", "Noor keeps bees."),
        ("refined", "Noor keeps bees.", ""),
        ("evidence erased", "", "Noor keeps bees."),
    ]


@pytest.mark.parametrize(
    ("correction", "left"), [("Noor breeds bees.",) * 2, ("Noor breeds bees in Zorvath.", "Noor keeps bees.")]
)
def test_a_correction_stands_unless_it_repeats_what_was_erased(bank, correction, left):
    bank.learn("Noor keeps bees.")
    bank.learn("Noor keeps bees in Zorvath.", document_id="d")
    bank.patch(f"/memories/{bank.observations()[0]['id']}", {"text": correction, "reason": "Zorvath said so"})
    bank.delete("/documents/d")
    assert not tables_with("zorvath")
    assert current(bank) == [left]


def test_a_preview_names_what_would_change_and_changes_nothing(bank):
    bank.learn("Noor keeps bees.")
    bank.learn("Noor keeps bees on the roof. The gate code is 5582.", document_id="d")
    gate = bank.create_page("Gate", "What is the gate code?")
    bank.create_page("Rivers", "Which rivers flood?")
    before = bank.memories()
    preview = bank.get("/erasure/preview?document_id=d")
    assert preview["fact_count"] == 2
    assert [(each["text"], each["outcome"]) for each in preview["observations"]] == [
        ("Noor keeps bees on the roof.", "rebuilt"),
        ("The gate code is 5582.", "erased"),
    ]
    assert [each["page_id"] for each in preview["pages"]] == [gate]
    assert bank.get(f"/erasure/preview?memory_id={bank.facts()[0]['id']}")["pages"] == []
    whole = bank.get("/erasure/preview")
    assert (whole["fact_count"], len(whole["pages"])) == (3, 2)
    assert bank.send("GET", "/erasure/preview?document_id=none").status_code == 404
    assert bank.memories() == before


def test_memories_are_cleared_by_type_or_all_at_once(api, bank):
    other = api("other")
    other.learn("The lift is broken.")
    bank.learn("user: I keep bees in Zorvath.\nassistant: I recommended a Quillon smoker.")
    assert bank.delete("/memories?type=experience")["deleted_count"] == 1
    assert not tables_with("quillon") and bank.recalled("bees", types=FACTS)
    assert bank.send("DELETE", "/memories?type=rumour").status_code == 422
    bank.delete("/memories")
    assert not tables_with("zorvath") and bank.get("/documents")["total"] == 0
    assert current(other) == ["The lift is broken."]


def test_a_deleted_bank_leaves_nothing(bank):
    bank.learn("Zorvath lives in Oslo.", "Zorvath lives in Lima.")
    bank.patch(f"/memories/{bank.facts()[0]['id']}", {"state": "invalidated", "reason": "Zorvath said so"})
    bank.create_page("People", "Where does Zorvath live?")
    assert tables_with("zorvath")
    bank.delete()
    assert not tables_with("zorvath")


SECRET = "The Zorvath gate code is 5582."


def test_an_erased_fact_takes_the_labels_that_repeat_it_and_the_last_one_takes_them_all(bank):
    labels = {"context": "about code 5582", "metadata": {"code": "5582", "clinic": "Quillon"}}
    bank.learn(f"{SECRET} The lift is broken.", entities=[{"text": "Zorvath"}], **labels)
    erase(bank, "5582")
    assert not tables_with("5582") and not tables_with("zorvath")
    assert bank.facts()[0]["metadata"] == {"clinic": "Quillon"}
    erase(bank, "lift")
    assert not tables_with("quillon")


@pytest.mark.parametrize("target", ["memory_id", "document_id"])
def test_copies_under_the_same_tags_are_listed_and_go_when_asked(bank, target):
    bank.learn(SECRET, document_id="first", tags=["user:a"])
    bank.learn(
        f"# Doors\n\n{SECRET.replace('The', 'the ')} Noor keeps bees.", document_id="again", tags=["user:a"]
    )
    bank.learn(SECRET, document_id="theirs", tags=["user:b"])
    name = bank.facts()[0]["id"] if target == "memory_id" else "first"
    preview = bank.get(f"/erasure/preview?{target}={name}")
    assert ([each["document_id"] for each in preview["copies"]], preview["fact_count"]) == (["again"], 1)
    assert bank.get(f"/erasure/preview?{target}={name}&include_copies=true")["fact_count"] == 2
    bank.delete(f"/{'memories' if target == 'memory_id' else 'documents'}/{name}?include_copies=true")
    assert [each["tags"] for each in bank.facts() if "5582" in each["text"]] == [["user:b"]]
    assert bank.document("again")["original_text"].endswith("█ Noor keeps bees.")
    assert bank.document("theirs")["original_text"] == SECRET


def test_copies_stay_unless_asked_and_a_short_quote_under_another_heading_is_none(bank):
    for name in ("Redis", "Postgres"):
        bank.learn(f"# Use {name}\n\n## Status\n\nIt is accepted.\n\n## Notes\n\n{SECRET}", document_id=name)
    assert [each["quote"] for each in bank.get("/erasure/preview?document_id=Redis")["copies"]] == [SECRET]
    bank.delete("/documents/Redis")
    assert SECRET in bank.document("Postgres")["original_text"]


@pytest.mark.parametrize("address", ["/documents/krantz.txt", "/memories", ""])
def test_a_file_name_leaves_the_audit_log_and_the_deliveries(bank, settings, address):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1")]
    bank.post("/webhooks", {"url": f"http://127.0.0.1:{free_port()}/", "event_types": ["retain.completed"]})
    options = json.dumps({"files_metadata": [{"document_id": "krantz.txt"}]})
    file = SimpleUploadedFile("krantz.txt", b"The lift is broken.")
    bank.client.post(f"{bank.path}/files/retain", {"files": file, "request": options})
    bank.settle()
    bank.patch("/documents/krantz.txt", {"tags": ["hr"]})
    assert {"banks_auditentry", "banks_delivery"} <= tables_with("krantz")
    bank.delete(address)
    assert not tables_with("krantz") and tables_with("erased") >= {"banks_auditentry"}
