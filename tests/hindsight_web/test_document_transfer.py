"""Documents go from one bank into another that exists."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from banks.access.actors import Actor, acting_as
from banks.input import limits
from banks.operations import runner
from memory import rulings
from memory.consolidation.conflicts import settle_conflict
from memory.models import Conflict, Fact, Observation, Ruling
from tests.documents import zipped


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


KILN, GATE, CLAY = "The kiln is fired on Fridays.", "The gate code is 5582.", "Clay is kept in the cellar."
MONDAYS = "The kiln is fired on Mondays."
TEXT = f"{KILN}\n\n{GATE}\n\n{CLAY}"


def rule(bank, memories, said, **changes):
    [memory] = [each for each in memories if said in each["text"]]
    with acting_as(Actor("ada")):
        rulings.rule(bank.row, memory["id"], rulings.MemoryChanges(**changes))


def move(bank, other, conflict="replace"):
    archive = export(bank, "/document-transfer/export")
    response = send(other, f"/transfer/import?mode=merge&document_conflict={conflict}", archive)
    assert response.status_code == 202, response.text
    other.settle()


def believed(bank, kind):
    rows = kind.objects.valid().filter(bank=bank.row, valid_until=None, profile_of=None)
    return sorted(rows.values_list("text", flat=True))


@pytest.mark.parametrize("earlier", [None, TEXT, f"{KILN}\n\n{GATE}"], ids=["new", "same", "changed"])
def test_corrections_and_rejections_of_facts_go_with_their_document(api, bank, earlier):
    said, other = {"document_id": "d", "timestamp": "2025-03-01T09:00:00Z"}, api("other")
    if earlier:
        other.learn(earlier, **said)
    bank.learn(TEXT, **said)
    rule(bank, bank.facts(), KILN, text=MONDAYS, reason="It moved.")
    rule(bank, bank.facts(), GATE, state="invalidated")
    for _ in range(2):
        move(bank, other)
        assert believed(other, Fact) == believed(other, Observation) == [CLAY, MONDAYS]
    other.assert_quotes([each["evidence"][0] for each in other.facts()])
    edit, rejection = Ruling.objects.filter(bank=other.row).order_by("pk")
    assert (edit.author, edit.reason, rejection.kind) == ("ada", "It moved.", "invalidate")
    for each in (edit, rejection):
        rulings.undo(other.row, each.public_id)
    assert believed(other, Fact) == [CLAY, GATE, KILN]


@pytest.mark.parametrize("is_there", [False, True])
def test_rulings_on_observations_go_with_their_documents(api, bank, is_there):
    bank.learn(TEXT, document_id="d", tags=["a"])
    bank.learn(GATE, document_id="again", tags=["a"])
    other = api("other")
    if is_there:
        move(bank, other)
    rule(bank, bank.observations(), KILN, text=MONDAYS)
    rule(bank, bank.observations(), GATE, state="invalidated")
    rule(bank, bank.observations(), CLAY, pinned=True)
    move(bank, other)
    assert believed(other, Observation) == [CLAY, MONDAYS]
    assert [each.text for each in Fact.objects.filter(bank=other.row, is_overruled=False)] == [CLAY]
    assert Observation.objects.get(bank=other.row, text=CLAY).is_pinned


def test_a_claim_that_a_curator_ruled_against_does_not_win_in_the_other_bank(api, bank):
    bank.learn(KILN, timestamp="2025-01-01T09:00:00Z")
    bank.learn(MONDAYS, timestamp="2025-02-01T09:00:00Z")
    settle_conflict(bank.row, Conflict.objects.get().public_id, "standing")
    move(bank, other := api("other"))
    assert believed(other, Observation) == believed(bank, Observation) == [KILN]


def test_rulings_follow_a_new_id_and_stay_off_a_document_that_is_skipped(api, bank):
    bank.learn(f"{GATE}\n\n{CLAY}", document_id="d")
    rule(bank, bank.facts(), GATE, state="invalidated")
    (other := api("other")).learn(GATE, document_id="d")
    move(bank, other, "skip")
    assert believed(other, Fact) == [GATE]
    move(bank, other, "new-id")
    assert believed(other, Fact) == [CLAY, GATE]


def test_a_rejection_covers_its_words_where_the_other_bank_cuts_them_apart(api, bank):
    rambling = f"The gate code is {'very ' * 150}secret."
    bank.learn(f"{CLAY}\n\n{rambling}")
    rule(bank, bank.facts(), "gate code", state="invalidated")
    (other := api("other")).put("", {"retain_chunk_size": 500})
    move(bank, other)
    assert believed(other, Fact) == [CLAY]
    assert Ruling.objects.filter(bank=other.row).count() > 1


def test_an_imported_part_takes_no_labels_from_the_document_that_it_replaces(api, bank):
    bank.retain(CLAY, document_id="d")
    other = api("other")
    other.retain(GATE, document_id="d", metadata={"authority": "policy"}, observation_scopes="shared")
    move(bank, other)
    assert (other.document("d")["document_metadata"], other.document("d")["observation_scopes"]) == ({}, None)


def test_an_import_whose_rulings_cannot_be_made_extracts_nothing(api):
    fact = {"document_id": "d", "start": 0, "end": 9, "text": "A", "type": "world", "is_lasting": True}
    fact |= {"names": [], "rulings": [{"author": "ada", "changes": {"pinned": True}}]}
    archive = {"items": [{"content": GATE, "document_id": "d"}], "rulings": {"facts": [fact]}}
    other = api("other")
    assert (
        send(other, "/document-transfer", zipped({"documents.json": json.dumps(archive)})).status_code == 400
    )
    runner.work()
    assert not other.facts() and not other.document("d")["is_extracted"]
