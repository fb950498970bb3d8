import json

import pytest

from banks.input import limits


def item(content="The kettle is blue.", **fields):
    return {"items": [{"content": content, **fields}]}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"items": [', 400, "not valid JSON"),
        (b'{"items": "\xff"}', 400, "not UTF-8"),
        (b"[" * 50_000, 400, "nested at most 32"),
        (item(metadata=json.loads("[" * 40 + "]" * 40)), 400, "nested at most 32"),
        (item("A tap\0 drips."), 400, "body.items.0.content holds a NUL"),
        (item(tags=["\ud83d"]), 400, "surrogate"),
        (item(" \n"), 422, "must not be blank"),
        (item(timestamp="2025-02-30"), 422, "day is out of range"),
        (item(update_mode="append"), 422, "needs the document_id"),
        (item(metadata={"authority": "royal"}), 422, "policy, normal or casual"),
        (item([{"type": "image", "source": {}}]), 422, "only text can be retained"),
        (item(document_id="x" * 513), 422, "512"),
        (item(tags=[str(number) for number in range(101)]), 422, "100"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause_and_stores_nothing(bank, body, status, cause):
    response = bank.send("POST", "/memories", body)
    assert response.status_code == status
    assert cause in json.dumps(response.json()["detail"])
    assert bank.get("/documents")["total"] == 0


def test_a_bad_field_is_located(bank):
    [problem] = bank.send("POST", "/memories/recall", {"query": "kettle", "budget": "vast"}).json()["detail"]
    assert (problem["loc"], problem["type"]) == (["body", "budget"], "literal_error")


def test_a_large_body_is_refused_by_its_stated_length(bank):
    response = bank.send("POST", "/memories", item(), CONTENT_LENGTH=limits.JSON_BYTES + 1)
    assert (response.status_code, response.json()["detail"]) == (413, "A JSON body may be at most 20 MB.")


@pytest.mark.parametrize("path", ["/documents/a%00b", "/memories/list?q=a%00b"])
def test_a_nul_in_an_address_is_refused(bank, path):
    assert bank.send("GET", path).status_code == 400


def test_odd_text_is_accepted_and_the_bank_goes_on_working(bank):
    bank.put("", {"retain_mission": "Use {tone}"})
    bank.learn(
        "It printed <|endoftext|> twice.",
        "People crossed here seventy thousand years ago.",
        "x" * 9000,
        metadata={"floor": None, "room": "4"},
        unknown_field=1,
    )
    [first, *_] = bank.recall("What printed <|endoftext|>?", types=["world"])
    assert (first["text"], first["metadata"]) == ("It printed <|endoftext|> twice.", {"room": "4"})
    assert "seventy" in bank.recalled("What happened 99999 years ago?")[0]


def test_an_offset_that_no_place_has_is_refused(bank):
    assert bank.send("GET", "/documents?start_date=2025-01-01T00:00:00-23:00").status_code == 422
