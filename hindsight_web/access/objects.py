"""Checks that the route alone cannot settle, because they depend on the object that it names."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.http import HttpRequest

from banks.access.actors import current_actor
from banks.api.parsing import check_length, read_json
from banks.errors import Forbidden, NotFound
from banks.input.finding import with_uuid
from banks.models import Bank, StoredFile
from hindsight_web.access.policy import FOR_TAGGED_KEYS
from knowledge.pages.visibility import visible_models
from memory.models import Chunk, Part
from memory.retain import Item, RetainRequest
from memory.scope import Scope

# Routes that name no bank, and what they name instead.
OWNED: dict[str, type[Chunk | StoredFile]] = {
    "GET /v1/default/chunks/*": Chunk,
    "GET /v1/default/files/download/*": StoredFile,
}


def bank_that_owns(route: str, public_id: str | UUID) -> str | None:
    return with_uuid(OWNED[route].objects.all(), public_id).values_list("bank__public_id", flat=True).first()


def _page(request: HttpRequest, bank: Bank, public_id: str) -> None:
    if not visible_models(Scope(bank)).filter(page__public_id=public_id).exists():
        raise NotFound("There is no such page under this key's tags.")


def _retain(request: HttpRequest, bank: Bank) -> None:
    check_length(request)
    keep_items_to_tags(bank, RetainRequest.model_validate(read_json(request.body)).items)


def keep_items_to_tags(bank: Bank, items: list[Item]) -> None:
    if not (tags := set(current_actor().tags)):
        return
    if not all(tags <= set(item.tags) for item in items):
        raise Forbidden(f"With this key, every item must carry the tags {', '.join(sorted(tags))}.")
    if any(item.observation_scopes not in (None, "combined") for item in items):
        raise Forbidden("With this key, observation_scopes must be combined: others reach past its tags.")
    named = Part.objects.filter(bank=bank, document__public_id__in=[item.document_id for item in items])
    if named.exclude(Scope(bank).tags()).exists():
        raise Forbidden("A document_id names a document outside this key's tags.")


TAG_CHECKS: dict[str, Callable[..., None]] = {
    "GET api:/knowledge-base/pages/*": _page,
    "POST api:/memories": _retain,
}


def takes_tagged_keys(route: str) -> bool:
    return route in FOR_TAGGED_KEYS or route in TAG_CHECKS


def keep_to_tags(request: HttpRequest, route: str, bank_id: str | None, ids: dict[str, Any]) -> None:
    if not takes_tagged_keys(route):
        raise Forbidden("This key is limited to tags, and this route reaches past them.")
    bank = Bank.objects.filter(public_id=bank_id).first() or Bank(pk=0)  # a retain may create it
    if check := TAG_CHECKS.get(route):
        check(request, bank, *ids.values())
