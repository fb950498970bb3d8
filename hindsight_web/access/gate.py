"""The middleware that admits or refuses every request, and audits those that change something."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pydantic
from django.contrib.auth.views import redirect_to_login
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware
from django.utils.cache import patch_cache_control
from django_htmx.http import HttpResponseClientRedirect

from banks.access import audit
from banks.access.actors import Actor, Rank, acting, acting_as, current_actor
from banks.access.callers import Caller, caller_of
from banks.errors import DATABASE_IS_DOWN, Forbidden, NotFound, Refusal, Unauthorised
from banks.models import AuditEntry
from hindsight_web.access import objects, policy, readers
from hindsight_web.access.identity import identify
from hindsight_web.problems import is_for_machines, refuse

NOBODY = Actor("visitor", may_write=False, rank=Rank.OUTSIDER)
WHO_MAY = {
    Rank.READER: "a member of this bank",
    Rank.READ_KEY: "a curator of this bank, or a key to it",
    Rank.CURATOR: "a curator of this bank, or a key that may write to it",
    Rank.ADMIN: "an admin of this bank",
    Rank.SITE_ADMIN: "a site admin",
}


class Gate:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        with acting_as(NOBODY):
            response = self.get_response(request)
        if entry := getattr(request, "audit_entry", None):
            with suppress(DatabaseError):  # the entry stays, with no outcome
                _close_entry(entry, request, response)
        patch_cache_control(response, private=True)
        return response

    def process_view(self, request: Any, view: Any, _: Any, given: dict[str, Any]) -> HttpResponse | None:
        route = policy.route_of(request)
        if route in policy.UNGUARDED:
            return None
        ids = {name: value for name, value in given.items() if name != "bank_id"}
        try:
            request.caller = identify(request, takes_keys=is_for_machines(request))
            _admit(request, route, given.get("bank_id"), ids)
            if policy.changes_something(route):
                _open_entry(request, route, given.get("bank_id"), ids)
        except Unauthorised as refusal:
            return refuse(request, refusal) if is_for_machines(request) else _to_login(request)
        except (Refusal, pydantic.ValidationError, *DATABASE_IS_DOWN) as refusal:
            return refuse(request, refusal)
        if current_actor().is_reader and route in readers.VIEWS:
            return readers.VIEWS[route](request, **given)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refuse(request, error) if isinstance(error, (Refusal, *DATABASE_IS_DOWN)) else None


def _admit(request: HttpRequest, route: str, bank_id: str | None, ids: dict[str, Any]) -> None:
    caller, missing = caller_of(request), None
    if bank_id is not None:
        missing = f"There is no bank {bank_id!r}."
    elif route in objects.OWNED:
        bank_id, missing = objects.bank_that_owns(route, *ids.values()), "There is nothing with this id."
    actor, needed = caller.actor_in(bank_id), policy.rank_needed(route)
    is_public = actor.rank and actor.rank >= needed
    if caller.is_visitor and not (is_public or route in policy.FOR_VISITORS):
        raise Unauthorised("Log in, or send an API key as `Authorization: Bearer KEY`.")
    if missing and not actor.rank:
        raise NotFound(missing)  # in the same words, whether or not it exists
    if actor.rank < needed:
        raise Forbidden(f"This needs {WHO_MAY[needed if bank_id else Rank.SITE_ADMIN]}.")
    acting.set(actor)
    if actor.tags:
        objects.keep_to_tags(request, route, bank_id, ids)
    if is_for_machines(request):
        _check_csrf(request, caller)


def _check_csrf(request: HttpRequest, caller: Caller) -> None:
    """API views are exempt from Django's check, but a session's cookie is sent from other sites too."""
    check = CsrfViewMiddleware(lambda _: HttpResponse())
    # Any callable that is not marked exempt can stand for the view.
    if caller.user and check.process_view(request, HttpResponse, (), {}):
        raise Forbidden("A request with a session needs its CSRF token. Agents should send an API key.")


def _to_login(request: HttpRequest) -> HttpResponse:
    if "HX-Request" in request.headers:  # or the form would be swapped into a part of the page
        return HttpResponseClientRedirect("/login", status=401)
    return redirect_to_login(request.get_full_path())


def _open_entry(request: Any, route: str, bank_id: str | None, ids: dict[str, Any]) -> None:
    action = route.replace("api:", "").replace("console:", "").strip()
    transport = "http" if is_for_machines(request) else "console"
    request.audit_entry = audit.begin(current_actor().name, action, transport, bank_id, ids)


def _close_entry(entry: AuditEntry, request: HttpRequest, response: HttpResponse) -> None:
    form = (getattr(response, "context_data", None) or {}).get("form")
    if 400 <= response.status_code < 500 or (form and form.errors):
        entry.delete()  # it was refused, so nothing changed
        return
    if caller_of(request).is_visitor and request.user.is_authenticated:
        entry.actor = request.user.get_username()
    if isinstance(reply := getattr(response, "data", None), pydantic.BaseModel):
        made = {name: value for name, value in reply if name == "id" or name.endswith("_id")}
        entry.target = {name: str(it) for name, it in made.items() if it and name != "bank_id"} | entry.target
    audit.finish(entry, response.status_code)
