"""A field that is meant to scope a request is never ignored."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hindsight_client_api import models as client

from banks.input.near_misses import refuse_near_misses
from knowledge.reflect import ReflectRequest
from knowledge.refresh.triggers import Trigger
from memory.recall import RecallRequest
from memory.retain import Item, RetainRequest
from memory.rulings import MemoryChanges

A = ["user:a"]
RECALL, TEXT = {"query": "kettle"}, {"content": "The kettle is red."}
MODEL = {"name": "Kettle", "source_query": "Which kettle?"}


def refused(response):
    assert response.status_code == 422, response.content
    [problem] = response.json()["detail"]
    assert problem["type"] == "near_miss"
    return problem["loc"][-1]


def test_a_near_miss_is_refused_wherever_it_stands_and_changes_nothing(bank):
    bank.retain("The kettle is blue.", document_id="kettle")
    spellings = "tag Tags TAGS tgas taggs tagsMatch tag_match tags-match match_tags match tagGroups tag_group"
    others = "document_tags type Types fact_types asOf"
    for method, path, body, name in [
        *(("POST", "/memories/recall", RECALL | {it: A}, it) for it in f"{spellings} {others}".split()),
        (
            "POST",
            "/memories/recall",
            RECALL | {"tag_groups": [{"tags": A, "tags_match": "all"}]},
            "tags_match",
        ),
        (
            "POST",
            "/memories/recall",
            RECALL | {"tag_groups": [{"not": {"tags": A, "Match": "all"}}]},
            "Match",
        ),
        ("POST", "/memories/recall", RECALL | {"tag_groups": [{"not": {"tags": A}, "tags": A}]}, "tags"),
        ("POST", "/memories/recall?tags=user:a", RECALL, "tags"),
        ("POST", "/reflect", RECALL | {"types": ["world"]}, "types"),
        ("POST", "/reflect", RECALL | {"excludeMentalModels": True}, "excludeMentalModels"),
        ("POST", "/memories", {"items": [TEXT], "tags": A}, "tags"),
        ("POST", "/memories", {"items": [TEXT], "documentTags": A}, "documentTags"),
        ("POST", "/memories", {"items": [TEXT, TEXT | {"tag": A}]}, "tag"),
        ("POST", "/memories", {"items": [TEXT | {"observation_scope": "per_tag"}]}, "observation_scope"),
        ("POST", "/mental-models", MODEL | {"tags_match": "any"}, "tags_match"),
        ("POST", "/knowledge-base/pages", MODEL | {"trigger": {"tagGroups": [{"tags": A}]}}, "tagGroups"),
        ("POST", "/directives", {"name": "Brief", "content": "Be brief.", "Tags": A}, "Tags"),
        ("PATCH", "/documents/kettle", {"tag": A, "authority": "policy"}, "tag"),
        ("GET", "/memories/list?tags[]=user:a", None, "tags[]"),
        ("GET", "/memories/list?documentId=other", None, "documentId"),
        ("GET", "/knowledge-base/search?q=kettle&tag=user:a", None, "tag"),
        ("DELETE", "/memories?types=observation", None, "types"),
        ("DELETE", "/memories?tags=user:a", None, "tags"),
    ]:
        assert refused(bank.send(method, path, body)) == name
    assert [each["text"] for each in bank.facts()] == ["The kettle is blue."]


def test_the_refusal_gives_the_place_and_the_right_name(bank):
    [problem] = bank.send("POST", "/memories", {"items": [TEXT, TEXT | {"Tags": A}]}).json()["detail"]
    assert problem["loc"] == ["body", "items", 1, "Tags"] and problem["msg"].endswith("Did you mean tags?")


def test_an_upload_whose_tags_would_be_lost_is_refused(bank):
    def upload(query="", **form):
        file = SimpleUploadedFile("kettle.txt", b"The kettle is red.")
        return bank.client.post(f"{bank.path}/files/retain{query}", {"files": file, **form})

    tagged = json.dumps({"files_metadata": [{"tags": A}]})
    assert refused(upload(tags="user:a")) == refused(upload("?tags=user:a")) == "tags"
    assert refused(upload(Request=tagged)) == "Request"
    assert refused(upload(files_metadata="[]")) == "files_metadata"
    assert refused(upload(request=json.dumps({"tags": A}))) == "tags"
    assert refused(upload(request=json.dumps({"file_metadata": [{"tags": A}]}))) == "file_metadata"
    assert refused(upload(request=json.dumps({"files_metadata": [{"tag": A}]}))) == "tag"
    assert upload(request=SimpleUploadedFile("request.json", tagged.encode())).status_code == 400
    assert upload(request=tagged, comment="ignored").status_code == 200
    bank.settle()
    assert [each["tags"] for each in bank.facts()] == [A]


def test_other_unknown_fields_and_nulls_are_ignored(bank):
    others = dict.fromkeys(["stage", "flags", "tagline", "tasks", "batch", "etag", "user_id", "種類", ""], 1)
    bank.retain("The kettle is blue.", type="note", tag=None, metadata={"tag": "kitchen"}, **others)
    assert bank.recalled("kettle", **others) == ["The kettle is blue."]
    assert len(bank.memories("stage=1&page=2&_=123")) == 1


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (client.RecallRequest, RecallRequest),
        (client.ReflectRequest, ReflectRequest),
        (client.RetainRequest, RetainRequest),
        (client.MemoryItem, Item),
        (client.MentalModelTriggerInput, Trigger),
        (client.UpdateMemoryRequest, MemoryChanges),
    ],
)
def test_no_field_of_the_stock_client_is_a_near_miss(theirs, ours):
    sent = [field.alias or name for name, field in theirs.model_fields.items()]
    refuse_near_misses(sent, ours.model_fields)
    with pytest.raises(ValueError, match="near_miss"):
        refuse_near_misses([*sent, "Tags"], ours.model_fields)
