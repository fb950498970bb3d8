"""Carry documents into an existing bank. Their archive holds one retain request, which makes them again."""

import uuid
from collections.abc import Iterator
from itertools import groupby
from typing import IO, Any, Literal
from zipfile import ZIP_DEFLATED, ZipFile

from django.db.models import Count, Sum
from pydantic_core import to_json

from banks import limits
from banks.api.parsing import read_json
from banks.banks import ensure_bank
from banks.errors import Refusal, TooLarge
from banks.models import Bank, Operation
from hindsight_web.transfer.unpacking import read_member
from memory.models import Chunk, Document, Part
from memory.retain import Item, RetainRequest, retain
from memory.retain.storing import SETTINGS

OnConflict = Literal["skip", "replace", "new-id"]
MEMBER = "documents.json"
TOO_MUCH = (
    f"An archive of documents holds at most {limits.BATCH_ITEMS} items and "
    f"{limits.JSON_BYTES // limits.MEGABYTE} MB. Name fewer with document_id, or export the whole bank."
)


def pack_documents(keys: list[int], file: IO[bytes]) -> dict[str, int]:
    """Returns the counts of what was packed."""
    parts = Part.objects.filter(document__in=keys, is_retired=False)
    size = parts.aggregate(items=Count("pk"), characters=Sum("length", default=0))
    if size["items"] > limits.BATCH_ITEMS or size["characters"] > limits.JSON_BYTES:
        raise TooLarge(TOO_MUCH)
    items = list(_items(keys))
    if len(request := to_json({"items": items})) > limits.JSON_BYTES:
        raise TooLarge(TOO_MUCH)
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr(MEMBER, request)
    return {"documents": len({item["document_id"] for item in items})}


def _items(keys: list[int]) -> Iterator[dict[str, Any]]:
    # One query, so that a document which is being replaced is read before or after, and not between.
    chunks = Chunk.objects.filter(part__document__in=keys, part__is_retired=False)
    in_order = chunks.select_related("part__document").order_by("part__document", "part__start", "start")
    for part, its in groupby(in_order, lambda chunk: chunk.part):
        yield {
            **{name: value for name in SETTINGS if (value := getattr(part, name)) != ""},
            "document_id": part.document.public_id,
            "timestamp": part.local_time or "unset",
            "content": "".join(chunk.text for chunk in its),
        }


def import_documents(bank_id: str, file: IO[bytes], on_conflict: OnConflict) -> Operation:
    """The text is stored now, and the operation extracts its facts."""
    if (member := read_member(file, MEMBER, limits.JSON_BYTES)) is None:
        raise Refusal("This is no archive of documents. That of a whole bank is restored as a new bank.")
    request = RetainRequest.model_validate(read_json(member))
    bank = ensure_bank(bank_id)
    items = _resolved(bank, request.items, on_conflict)
    return retain(bank, request.model_copy(update={"items": items, "in_background": True}))


def _resolved(bank: Bank, items: list[Item], on_conflict: OnConflict) -> list[Item]:
    named = Document.objects.filter(bank=bank, public_id__in={item.document_id for item in items})
    taken: set[str | None] = set(named.values_list("public_id", flat=True))
    if on_conflict == "skip":
        return [item for item in items if item.document_id not in taken]
    new_ids = {old: str(uuid.uuid4()) for old in taken if on_conflict == "new-id"}
    return [
        it.model_copy(update={"document_id": new_ids.get(it.document_id, it.document_id)}) for it in items
    ]
