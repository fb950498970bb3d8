"""A program written against a release keeps working."""

import copy
import json

import pytest

from tests.releases.promises import broken

RECALL = "/v1/default/banks/{bank_id}/memories/recall"


@pytest.fixture
def promised(release):
    return json.loads((release / "openapi.json").read_text())


def test_nothing_that_a_release_described_is_dropped(promised, bank):
    assert broken(promised, bank.client.get("/openapi.json").json()) == []


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda paths, schemas: paths.pop(RECALL), "recall is gone"),
        (lambda paths, schemas: paths[RECALL]["post"]["responses"].pop("200"), "reply 200 is gone"),
        (lambda paths, schemas: paths[RECALL]["post"]["parameters"].clear(), "bank_id is gone"),
        (lambda paths, schemas: schemas["Quote"]["properties"].pop("start"), "start is gone"),
        (lambda paths, schemas: schemas["Quote"]["properties"]["end"].update(type="string"), "changed type"),
        (lambda paths, schemas: schemas["Quote"]["required"].remove("end"), "end is now optional"),
        (lambda paths, schemas: schemas["RecallRequest"]["required"].append("tags"), "tags is now required"),
        (lambda paths, schemas: schemas["RecallRequest"]["properties"]["budget"]["enum"].pop(), "a value"),
    ],
)
def test_a_break_is_noticed(promised, change, problem):
    later = copy.deepcopy(promised)
    change(later["paths"], later["components"]["schemas"])
    problems = broken(promised, later)
    assert problems and all(each.endswith(problem) or "reply 200" in each for each in problems)
    assert any(each.endswith(problem) for each in problems)


def test_an_addition_is_no_break(promised):
    later = copy.deepcopy(promised)
    later["components"]["schemas"]["RecallRequest"]["properties"] |= {"mood": {"type": "string"}}
    later["components"]["schemas"]["RecallRequest"]["properties"]["budget"]["enum"].append("highest")
    assert broken(promised, later) == []
