"""Follow a file that has left its folder, or moved within it."""

from pathlib import PurePosixPath
from uuid import uuid4

from django.utils import timezone

from banks.errors import Conflict
from banks.lock import writing
from memory import lifecycle
from memory.models import Document
from memory.models.documents import DocumentEvent
from memory.retain import storing
from memory.retain.request import FILE_NAME
from memory.rulings.handing_on import hand_on_rulings


def retire(document: Document) -> int:
    """Take a document's facts out of recall, and count them. Retaining it again brings them back."""
    with writing(document.bank) as change:
        parts = list(document.current_parts())
        if not parts:
            return 0
        hand_on_rulings(document.bank, parts)
        count = storing.retire_parts(parts, change)
        Document.objects.filter(pk=document.pk).update(is_retired=True, updated_at=timezone.now())
        document.events.create(bank=document.bank, kind=DocumentEvent.Kind.RETIRE, facts_removed=count)
        lifecycle.queue_next_work(document.bank)
    return count


def rename(document: Document, new_id: str) -> None:
    """Give a document another id. It keeps its facts, its labels, its history and people's rulings."""
    bank, old_id = document.bank, document.public_id
    with writing(bank):
        holder = Document.objects.filter(bank=bank, public_id=new_id).exclude(pk=document.pk).first()
        if holder and not holder.is_retired:
            raise Conflict(f"There is already a document {new_id!r} in this bank.")
        if holder:
            _give_id(holder, str(uuid4()), title=holder.title or new_id)
        _give_id(document, new_id, updated_at=timezone.now())
        for part in document.current_parts().filter(**{f"metadata__{FILE_NAME}": PurePosixPath(old_id).name}):
            part.metadata[FILE_NAME] = PurePosixPath(new_id).name
            part.save(update_fields=["metadata"])
        document.events.create(bank=bank, kind=DocumentEvent.Kind.RENAME)
    document.public_id = new_id


def _give_id(document: Document, new_id: str, **more: object) -> None:
    row = Document.objects.filter(pk=document.pk)
    current, former = row.values_list("public_id", "former_ids").get()
    row.update(public_id=new_id, former_ids=sorted({*former, current} - {new_id}), **more)
