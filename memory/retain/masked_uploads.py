"""Read uploaded files during the request, so that only their masked text waits for a worker."""

from dataclasses import asdict
from functools import partial
from typing import Any

from pydantic_core import from_json, to_json

from banks.models import Bank, Operation
from memory.formats.folders import Entry, ReadFile, read_files
from memory.retain.request import Item
from memory.retain.storing import without_secrets
from memory.secrets.masking import mask_and_count

IS_READ = "is_read"  # among an upload's options: its files are `ReadFile`s, as JSON


def read_and_mask(
    bank: Bank, entries: list[Entry], options: dict[str, Any]
) -> tuple[list[Entry], dict[str, Any], int]:
    """The entries and the options to queue in place of these, and the number of secrets masked."""
    given, total = without_secrets(bank, Item.model_validate(options | {"content": "to come"}))
    labels = given.model_dump(include={"context", "metadata", "entities"} & options.keys())
    files = list(read_files(entries, options.get("date_order")))
    for item in (item for file in files for item in file.items):
        (item["content"], item["metadata"]), count = mask_and_count(bank, [item["content"], item["metadata"]])
        total += count
    read = [Entry(file.name, partial(to_json, asdict(file))) for file in files]
    return read, options | labels | {IS_READ: True}, total


def files_of(operation: Operation) -> list[ReadFile]:
    contents = operation.files.order_by("pk").values_list("content", flat=True)
    return [ReadFile(**from_json(bytes(content))) for content in contents]
