"""Find a bank's documents and memories by their public ids."""

from contextlib import suppress
from uuid import UUID

from banks.errors import NotFound
from banks.input.finding import find_by_uuid
from banks.models import Bank
from memory.models import Document, Memory
from memory.scope import Scope


def find_document(bank: Bank, public_id: str) -> Document:
    with suppress(Document.DoesNotExist):
        return Document.objects.get(bank=bank, public_id=public_id)
    raise NotFound(f"There is no document {public_id!r} in this bank.")


def find_memory(bank: Bank, public_id: str | UUID) -> Memory:
    return find_by_uuid(Scope(bank).visible().with_source(), public_id, "memory")
