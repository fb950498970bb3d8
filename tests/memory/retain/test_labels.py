"""A document keeps its tags, authority and observation scopes until someone states others."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.models import Authority, Fact
from tests.hindsight_web.test_mcp import call
from tests.memory.retain.test_uploads import upload
from tests.people import agent

OLD, NEW = "The kiln is fired on Fridays.", "The gate code is 5582."
LABELS = {"tags": ["user:a"], "metadata": {"authority": "policy"}, "observation_scopes": "per_tag"}


def post(bank, route, form):
    assert bank.client.post(f"/banks/notes/{route}", form).status_code == 302


WAYS = {
    "append": lambda bank: bank.retain(NEW, document_id="d.md", update_mode="append"),
    "append, empty tags": lambda bank: bank.retain(NEW, document_id="d.md", update_mode="append", tags=[]),
    "replace": lambda bank: bank.retain(NEW, document_id="d.md"),
    "upload": lambda bank: upload(bank, {"f.md": NEW.encode()}, files_metadata=[{"document_id": "d.md"}]),
    "drop": lambda bank: post(bank, "documents/upload", {"files": SimpleUploadedFile("d.md", NEW.encode())}),
    "paste": lambda bank: post(bank, "documents", {"content": NEW, "document_id": "d.md", "tags": ""}),
    "mcp": lambda bank: call(bank, "retain", content=NEW, document_id="d.md"),
    "mcp append": lambda bank: call(bank, "retain", content=NEW, document_id="d.md", update_mode="append"),
}


def labels_of(text):
    fact = Fact.objects.valid().get(text=text)
    return fact.tags, Authority(fact.authority).label, fact.source.part.observation_scopes


@pytest.mark.parametrize("way", WAYS)
def test_new_text_takes_its_documents_labels(bank, way):
    bank.retain(OLD, document_id="d.md", **LABELS)
    WAYS[way](bank)
    bank.settle()
    assert labels_of(NEW) == (["user:a"], "policy", "per_tag")
    assert NEW in bank.recalled("gate code", tags=["user:a"])
    assert bank.recalled("gate code", tags=["user:b"]) == []


def test_what_a_curator_set_outlasts_a_replacement_and_the_same_text_changes_nothing(bank):
    bank.retain(OLD, document_id="d")
    bank.patch("/documents/d", {"tags": ["user:a"], "authority": "policy"})
    bank.retain(OLD, document_id="d")
    assert [each["kind"] for each in bank.get("/documents/d/history")["items"]] == ["retag", "retain"]
    bank.retain(f"{OLD}\n\n{NEW}", document_id="d")
    assert labels_of(OLD) == labels_of(NEW) == (["user:a"], "policy", "")


def test_labels_that_are_stated_win(bank):
    bank.retain(OLD, document_id="d", **LABELS)
    bank.retain(NEW, document_id="d", tags=[], metadata={"authority": "normal"})
    assert labels_of(NEW) == ([], "normal", "")


def test_an_item_takes_the_labels_of_those_before_it_in_its_request(bank):
    items = [{"content": OLD, **LABELS}, {"content": NEW, "update_mode": "append"}]
    bank.post("/memories", {"items": [item | {"document_id": "d"} for item in items]})
    assert labels_of(NEW) == (["user:a"], "policy", "per_tag")


def test_parts_that_are_sent_again_keep_their_own_labels(bank):
    bank.retain(OLD, document_id="d", **LABELS)
    bank.retain(NEW, document_id="d", update_mode="append", tags=["user:b"], metadata={"authority": "casual"})
    bank.retain(OLD, NEW, "Clay is in the barn.", document_id="d")
    assert labels_of(OLD) == (["user:a"], "policy", "per_tag")
    assert labels_of(NEW) == (["user:b"], "casual", "")
    assert labels_of("Clay is in the barn.") == (["user:a", "user:b"], "policy", "")


def test_a_key_held_to_tags_shares_nothing_through_its_documents_scopes(bank):
    bank.retain(OLD, document_id="d", tags=["user:a"], observation_scopes="shared")
    caller = agent(bank, "write", tags=["user:a"])
    caller.retain(NEW, document_id="d", update_mode="append", tags=["user:a"])
    assert labels_of(NEW) == (["user:a"], "normal", "")
