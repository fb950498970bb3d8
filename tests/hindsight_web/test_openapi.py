"""The OpenAPI document. `tests/client` checks live replies against it."""

import re

import pytest
from django.core.management import call_command
from drf_spectacular.drainage import reset_generator_stats

from hindsight_web.access.routes import all_routes
from hindsight_web.api import left_out
from tests.people import person

BANK = "/v1/default/banks/{bank_id}"


@pytest.fixture
def paths(bank):
    return bank.client.get("/openapi.json").json()["paths"]


def test_the_document_is_valid_and_made_without_warnings(tmp_path):
    reset_generator_stats()
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "openapi.yaml")
    assert (tmp_path / "openapi.yaml").read_text().startswith("openapi: 3.1.0")


def test_every_route_of_the_api_is_in_it_with_a_summary(paths):
    patterns = [pattern for pattern, _ in all_routes() if pattern.startswith("v1/")]
    served = {"/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", pattern) for pattern in patterns}
    assert f"{BANK}/memories/recall" in served & paths.keys()
    assert served - paths.keys() == {BANK + re.sub("<(.*)>", r"{\1}", it) for it in left_out.REASONS}
    assert not [(path, method) for path in paths for method, it in paths[path].items() if "summary" not in it]


def test_it_declares_bodies_queries_statuses_and_access(paths):
    listing, retain = paths[f"{BANK}/memories/list"]["get"], paths[f"{BANK}/memories"]["post"]
    assert {"bank_id", "limit", "tags"} <= {each["name"] for each in listing["parameters"]}
    assert retain["requestBody"] and "`write`" in retain["description"] and "`read`" in listing["description"]
    assert paths[BANK]["delete"]["responses"].keys() == {"200", "default"}
    assert retain["security"] and "security" not in paths["/version"]["get"]


def test_the_descriptions_need_no_key(bank):
    person(bank, "site")
    for address in ("/docs", "/openapi.json", "/v1/bank-template-schema"):
        assert bank.client.get(address).status_code == 200


def test_a_route_that_is_left_out_says_why(bank):
    reply = bank.send("POST", "/aliases", {"alias": "jottings"})
    assert reply.status_code == 404 and "A bank has one id" in reply.json()["detail"]
