import pytest


def names(bank, query=""):
    return [each["name"] for each in bank.get(f"/directives?{query}")["items"]]


def test_a_directive_is_created_read_changed_and_deleted(bank):
    made = bank.post("/directives", {"name": "Sources", "content": "Cite sources.", "tags": ["b", "a"]})
    path = f"/directives/{made['id']}"
    assert bank.get(path) == made
    assert (made["bank_id"], made["priority"], made["is_active"], made["tags"]) == (
        "notes",
        0,
        True,
        ["a", "b"],
    )

    changed = bank.patch(path, {"priority": 5, "content": None, "tags": []})
    assert (changed["priority"], changed["content"], changed["tags"]) == (5, "Cite sources.", [])

    assert bank.delete(path) == {"status": "deleted"}
    assert bank.send("GET", path).status_code == 404


def test_the_list_goes_by_priority_and_filters_by_tags_and_activity(bank):
    for name, fields in {
        "plain": {},
        "legal": {"tags": ["legal"], "priority": 9},
        "both": {"tags": ["legal", "sales"], "priority": 1},
        "off": {"is_active": False},
    }.items():
        bank.post("/directives", {"name": name, "content": "A rule.", **fields})
    assert names(bank) == ["legal", "both", "plain"]
    assert names(bank, "active_only=false&limit=2&offset=2") == ["plain", "off"]
    assert names(bank, "tags=sales") == ["both", "plain"]
    assert names(bank, "tags=legal&tags_match=exact") == ["legal", "plain"]


def test_another_bank_cannot_reach_a_directive(api, bank):
    made = bank.post("/directives", {"name": "Sources", "content": "Cite sources."})
    other = api("other")
    other.put("", {})
    for method in ("GET", "PATCH", "DELETE"):
        assert other.send(method, f"/directives/{made['id']}").status_code == 404
    assert bank.send("GET", "/directives/not-an-id").status_code == 404


@pytest.mark.parametrize(
    "bad", [{"name": " "}, {"content": ""}, {"content": "x" * 8001}, {"priority": 2**31}]
)
def test_a_bad_directive_is_refused(bank, bad):
    assert bank.send("POST", "/directives", {"name": "A", "content": "B", **bad}).status_code == 422
