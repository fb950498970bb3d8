"""Move documents into an existing bank. Their archive holds one retain request, and people's rulings."""

import uuid
from collections.abc import Iterator
from itertools import groupby
from typing import IO, Any, Literal
from zipfile import ZIP_DEFLATED, ZipFile

from django.db import transaction
from django.db.models import Count, Sum
from pydantic import Field
from pydantic_core import to_json

from banks import operations
from banks.api.parsing import read_json
from banks.banks import ensure_bank
from banks.errors import Refusal, TooLarge
from banks.input import limits
from banks.input.fields import Input
from banks.models import Bank, Operation
from hindsight_web.transfer.packing import database_snapshot
from hindsight_web.transfer.replaying import replay_rulings
from hindsight_web.transfer.rulings import ArchivedRulings, collect_rulings
from hindsight_web.transfer.unpacking import read_member
from memory.models import Chunk, Document, Part
from memory.retain import Item, RetainRequest, retain
from memory.retain.storing import COMPARED_FIELDS
from memory.secrets.masking import mask

OnConflict = Literal["skip", "replace", "new-id"]
MEMBER = "documents.json"
TOO_MUCH = (
    f"An archive of documents holds at most {limits.BATCH_ITEMS} items and "
    f"{limits.JSON_BYTES // limits.MEGABYTE} MB. Name fewer with document_id, or export the whole bank."
)
UNFINISHED = "The import has not made all its rulings. If it has stopped, import again with `replace`."


class ArchivedItem(Item):
    is_archived = True

    timestamp_is_upload: bool = False

    @property
    def is_undated(self) -> bool:
        return self.timestamp_is_upload


class Archive(Input):
    items: list[ArchivedItem] = Field(min_length=1, max_length=limits.BATCH_ITEMS)
    rulings: ArchivedRulings = ArchivedRulings()


def pack_documents(keys: list[int], file: IO[bytes]) -> dict[str, int]:
    """Write an archive of these documents. Returns the counts of what was packed."""
    parts = Part.objects.filter(document__in=keys, is_retired=False)
    size = parts.aggregate(items=Count("pk"), characters=Sum("length", default=0))
    if size["items"] > limits.BATCH_ITEMS or size["characters"] > limits.JSON_BYTES:
        raise TooLarge(TOO_MUCH)
    with database_snapshot():
        items, rulings = list(_items(keys)), collect_rulings(keys)
    if len(request := to_json({"items": items, "rulings": rulings})) > limits.JSON_BYTES:
        raise TooLarge(TOO_MUCH)
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        archive.writestr(MEMBER, request)
    return {"documents": len({item["document_id"] for item in items})}


def _items(keys: list[int]) -> Iterator[dict[str, Any]]:
    chunks = Chunk.objects.filter(part__document__in=keys, part__is_retired=False)
    in_order = chunks.select_related("part__document").order_by("part__document", "part__start", "start")
    for part, part_chunks in groupby(in_order, lambda chunk: chunk.part):
        yield {
            **{name: value for name in COMPARED_FIELDS if (value := getattr(part, name)) != ""},
            "document_id": part.document.public_id,
            "timestamp": part.local_time or "unset",
            "timestamp_is_upload": part.is_undated,
            "content": "".join(chunk.text for chunk in part_chunks),
        }


def import_documents(bank_id: str, file: IO[bytes], on_conflict: OnConflict) -> Operation:
    """Store an archive's documents and rulings. The returned operation extracts their facts."""
    if (member := read_member(file, MEMBER, limits.JSON_BYTES)) is None:
        raise Refusal("This is no archive of documents. That of a whole bank is restored as a new bank.")
    archive = Archive.model_validate(given := read_json(member))
    bank = ensure_bank(bank_id)
    # Together with the texts, since a fact may repeat a secret that only its document names as one.
    if given.get("rulings"):
        archive.rulings = ArchivedRulings.model_validate(mask(bank, given)["rulings"])
    ids = _new_ids(bank, archive.items, on_conflict)
    items: list[Item] = [
        item.model_copy(update={"document_id": ids[item.document_id]})
        for item in archive.items
        if item.document_id in ids
    ]
    with transaction.atomic():
        operation = retain(bank, RetainRequest.model_construct(items=items, in_background=True))
        # No worker may extract what a ruling strikes out, even if this process dies before it is made.
        Operation.objects.filter(pk=operation.pk).update(status=Operation.Status.FAILED, error=UNFINISHED)
    replay_rulings(bank, archive.rulings, ids)
    operations.retry(operation)
    return operation


def _new_ids(bank: Bank, items: list[ArchivedItem], on_conflict: OnConflict) -> dict[Any, Any]:
    """For each document that is to be imported, its id in this bank."""
    ids = {item.document_id: item.document_id for item in items}
    for taken in Document.objects.filter(bank=bank, public_id__in=ids, is_retired=False).values_list(
        "public_id", flat=True
    ):
        if on_conflict == "skip":
            del ids[taken]
        elif on_conflict == "new-id":
            ids[taken] = str(uuid.uuid4())
    return ids
