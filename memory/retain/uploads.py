"""Retain files. The request keeps the bytes; a worker turns them into text, and then drops them."""

from io import BytesIO
from typing import IO, Any

from pydantic import Field

from banks import operations
from banks.errors import Refusal
from banks.input import limits
from banks.input.fields import Input, Tags
from banks.lock import writing
from banks.models import Bank, Operation, StoredFile
from memory.formats import files
from memory.models import Document
from memory.models.documents import DocumentEvent
from memory.retain import job, storing
from memory.retain.request import FILE_NAME, Item

KIND = "file_convert_retain"


class FilesRequest(Input):
    files_metadata: list[dict[str, Any]] = Field([], max_length=limits.BATCH_ITEMS)
    document_tags: Tags = []
    parser: None = Field(None, description="Not supported: each kind of file has one reader.")


def options_for(name: str, given: dict[str, Any], tags: list[str]) -> dict[str, Any]:
    """Check what a caller says about a file, as the item that it will be."""
    item = Item.model_validate(given | {"content": "to come"})
    options = {key: value for key, value in given.items() if key in item.model_fields_set - {"content"}}
    if tags:
        options["tags"] = item.tags + tags
    return options | {"metadata": {FILE_NAME: name} | item.metadata}


def retain_file(bank: Bank, name: str, file: IO[bytes], options: dict[str, Any]) -> Operation:
    """Keep a file's bytes, and queue the operation that reads it. `options` come from `options_for`."""
    content = file.read()
    with writing(bank):
        operation = operations.enqueue(bank, KIND, job.payload_for([], 1))
        operation.files.create(
            bank=bank, kind=StoredFile.Kind.UPLOAD, name=name, content=content, options=options
        )
    return operation


def drop_waiting(bank: Bank, document_id: str) -> None:
    """Delete a document's unread uploads, which would bring it back after it is deleted."""
    uploads = StoredFile.objects.filter(bank=bank, kind=StoredFile.Kind.UPLOAD)
    uploads.filter(options__document_id=document_id).delete()


def read_upload(operation: Operation) -> bool:
    if upload := operation.files.first():
        _store_text(operation, upload)
    elif operation.result.get("unreadable"):
        raise Refusal("This file could not be read, and was not kept. Send it again.")
    return bool(operation.payload.get("parts")) and job.extract_waiting_chunks(operation)


def _store_text(operation: Operation, upload: StoredFile) -> None:
    bank = operation.bank
    try:
        read = files.item_for(upload.name, BytesIO(upload.content))
    except Refusal as refusal:
        with writing(bank):
            operations.report(operation, result={"unreadable": 1})
            upload.delete()
        raise Refusal(f"{upload.name}: {refusal}") from None
    item = Item.model_validate({"content": read["content"], "timestamp": read["timestamp"]} | upload.options)
    prepared = storing.prepare(bank, item)
    with writing(bank) as change:
        was_waiting, _ = operation.files.all().delete()
        if was_waiting and not _is_overtaken(operation, item):
            parts = storing.store(operation, [prepared], change)
            operations.report(operation, payload=job.payload_for(parts, 1))


def _is_overtaken(operation: Operation, item: Item) -> bool:
    """Whether a text that was sent after the file has already replaced the document."""
    later = Document.objects.filter(
        bank=operation.bank,
        public_id=item.document_id or "",
        events__kind=DocumentEvent.Kind.RETAIN,
        events__created_at__gt=operation.created_at,
    )
    return later.exists()
