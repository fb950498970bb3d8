"""Documents go from one bank into another that exists."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from banks import limits


def export(bank, route):
    operation_id = bank.post(route)["operation_id"]
    bank.settle()
    address = bank.get(f"/operations/{operation_id}")["result_metadata"]["download_url"]
    return b"".join(bank.client.get(address).streaming_content)


def send(bank, route, archive):
    return bank.client.post(bank.path + route, {"file": BytesIO(archive)})


@pytest.fixture
def archive(bank):
    said = {"timestamp": "2025-03-01T23:30:00-08:00", "metadata": {"authority": "policy"}, "tags": ["a"]}
    bank.retain("Noor moved to Leeds yesterday.", document_id="noor/1", context="chat", **said)
    bank.retain("Noor keeps bees.", document_id="noor/1", update_mode="append", timestamp="unset")
    bank.retain("Bob rows.", document_id="bob")
    return export(bank, "/transfer/export?document_id=noor/1")


def test_a_document_arrives_with_its_parts_times_and_tags(api, bank, archive):
    other = api("other")
    assert send(other, "/transfer/import?mode=merge", archive).status_code == 202
    other.settle()
    fields = ("text", "mentioned_at", "occurred_start", "tags", "context", "metadata", "document_id")
    here, there = ([[fact[it] for it in fields] for fact in each.facts()] for each in (bank, other))
    assert there == here[:2]


@pytest.mark.parametrize(
    ("on_conflict", "texts"), [("skip", ["Cy"]), ("replace", ["Noor"]), ("new-id", ["Cy", "Noor"])]
)
def test_a_document_that_is_already_there_is_handled_as_asked(api, archive, on_conflict, texts):
    other = api("other")
    other.retain("Cy sings.", document_id="noor/1")
    queued = send(other, f"/document-transfer?on_conflict={on_conflict}", archive).json()
    other.settle()
    assert other.get(f"/operations/{queued['operation_id']}")["status"] == "completed"
    documents = [other.document(each["id"]) for each in other.get("/documents")["items"]]
    assert sorted(each["original_text"].split()[0] for each in documents) == texts


def test_what_cannot_be_carried_is_refused(bank, archive):
    large = BytesIO()
    with ZipFile(large, "w", ZIP_DEFLATED) as file:
        file.writestr("documents.json", " " * (limits.JSON_BYTES + 1))
    assert send(bank, "/document-transfer", large.getvalue()).status_code == 413
    assert "damaged" in send(bank, "/document-transfer", archive[:-30]).text
    assert "whole bank" in send(bank, "/document-transfer", export(bank, "/transfer/export")).text
    assert bank.send("POST", "/document-transfer/export?document_id=nothing").status_code == 404
    assert bank.send("POST", "/document-transfer/export?include_knowledge_base=true").status_code == 400
