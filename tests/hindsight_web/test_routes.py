"""A view gets only the requests that it declares."""

import pytest
from django.core import checks
from django.http import HttpResponse
from django.urls import path

from banks.access.actors import Rank
from banks.api.views import ApiView, Gone, endpoint
from banks.models import AuditEntry


class HalfDeclared(ApiView):
    @endpoint(Rank.SITE_ADMIN)
    def get(self) -> Gone:
        return Gone()

    def delete(self, request):
        return HttpResponse()


urlpatterns = [path("v1/bare", lambda request: HttpResponse()), path("v1/half", HalfDeclared.as_view())]


def test_a_view_that_declares_nothing_fails_the_system_check_and_is_denied(bank, settings):
    assert checks.run_checks(tags=[checks.Tags.urls]) == []
    settings.ROOT_URLCONF = __name__
    errors = checks.run_checks(tags=[checks.Tags.urls])
    assert [error.msg.split()[3] for error in errors] == ["/v1/bare", "/v1/half"]
    for reply in (bank.client.get("/v1/bare"), bank.client.delete("/v1/half")):
        assert reply.status_code == 403 and "does not declare" in reply.json()["detail"]


def test_a_method_that_is_not_declared_gets_405_and_no_audit_entry(bank):
    entries = AuditEntry.objects.count()
    api, screen = bank.send("PUT", "/directives"), bank.client.post("/banks/notes/wiki")
    assert (api.status_code, api["Allow"]) == (405, "GET, POST")
    assert (screen.status_code, screen["Allow"]) == (405, "GET")
    assert bank.send("HEAD", "/directives").status_code == 200
    assert AuditEntry.objects.count() == entries


def test_a_scoping_field_is_refused_where_a_route_does_not_read_it(bank):
    bank.learn("Mira keeps bees.", tags=["user:a"], document_id="bees")
    before = bank.memories()
    assert {memory["type"] for memory in before} == {"world", "observation"}
    for method, address, body, place in [
        ("DELETE", "/observations?tags=user:b", None, ["query", "tags"]),
        ("DELETE", "/observations", {"tags": ["user:b"]}, ["body", "tags"]),
        ("DELETE", "/observations?document_id=other", None, ["query", "document_id"]),
        ("DELETE", "/memories", {"tags": ["user:b"]}, ["body", "tags"]),
        ("DELETE", "/memories", {"type": "opinion"}, ["body", "type"]),
        ("DELETE", "/memories?end_date=2001-01-01", None, ["query", "end_date"]),
        ("DELETE", "?tags=user:b", None, ["query", "tags"]),
        ("GET", "/knowledge-base/export?tags=user:b", None, ["query", "tags"]),
        ("POST", "/transfer/export", {"document_id": ["other"]}, ["body", "document_id"]),
        ("POST", "/memories/recall?types=opinion", {"query": "bees"}, ["query", "types"]),
    ]:
        reply = bank.send(method, address, body)
        assert reply.status_code == 422, address
        [problem] = reply.json()["detail"]
        assert (problem["loc"], problem["type"]) == (place, "near_miss")
    form = bank.client.delete(f"{bank.path}/memories", "tags=user:b", "application/x-www-form-urlencoded")
    assert form.status_code == 415
    assert bank.memories() == before


@pytest.mark.parametrize("body", [None, b"null", {}, {"tags": None, "comment": "A fresh start."}])
def test_a_route_with_no_body_ignores_one_that_scopes_nothing(bank, body):
    assert bank.send("DELETE", "/observations?_=1", body).status_code == 200
