"""Store retained text as documents, parts and chunks. Only new chunks are left for extraction."""

import uuid
from collections import Counter, defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Max
from django.utils import timezone

from banks.lock import needs_lock
from banks.models import Bank, Operation
from memory import lifecycle
from memory.erasure import user_names
from memory.models import Chunk, Document, Fact, Part
from memory.models.documents import PART_SEPARATOR, DocumentEvent, digest_of
from memory.retain import repeats
from memory.retain.chunking import DraftChunk, read_segments, split_into_chunks
from memory.retain.labels import Labels, inherit_labels
from memory.retain.request import Item
from memory.retain.titles import title_of
from memory.rulings.handing_on import hand_on_rulings
from memory.secrets.masking import mask_and_count

# A part that has the same text, and the same value in each of these, is unchanged.
COMPARED_FIELDS = (
    "context",
    "tags",
    "metadata",
    "observation_scopes",
    "entities",
    "resolve_entities",
    "expires_at",
    "strategy",
)


@dataclass(frozen=True)
class PreparedItem:
    item: Item  # with its secrets masked
    part: Part  # not yet saved
    chunks: list[DraftChunk]
    secrets_masked: int
    openings: repeats.Openings


def prepare(bank: Bank, item: Item) -> PreparedItem:
    """Make an item's part and chunks, not yet saved. It needs no lock."""
    item, secrets_masked = without_secrets(bank, item)
    said_at = None if item.is_timeless else item.timestamp or timezone.now()
    offset = said_at and said_at.utcoffset()
    part = Part(
        bank=bank,
        length=len(item.content),
        digest=digest_of(item.content),
        timestamp=said_at,
        is_undated=item.is_undated,
        utc_offset=int(offset.total_seconds()) if offset else 0,
        context=item.context,
        tags=item.tags,
        metadata=item.metadata,
        authority=item.authority,
        observation_scopes=item.observation_scopes or "",
        entities=[entity.model_dump() for entity in item.entities],
        resolve_entities=item.resolve_entities,
        expires_at=item.expires_at,
        strategy=item.strategy or "",
    )
    read_with = repr((item.context, part.entities)) + part.strategy
    segments = read_segments(item.content)
    openings = repeats.Openings.of(segments, item.context)
    part.turns_digest = openings.whole
    size = bank.with_strategy(part.strategy).config.retain_chunk_size
    chunks = split_into_chunks(item.content, size, read_with, segments)
    return PreparedItem(item, part, chunks, secrets_masked, openings)


def without_secrets(bank: Bank, item: Item) -> tuple[Item, int]:
    """The item with its secrets masked, and their number."""
    names = [entity.text for entity in item.entities]
    given: list[Any] = [item.content, item.context, item.metadata, names]
    (content, context, metadata, names), count = mask_and_count(bank, given)
    entities = [entity for entity, name in zip(item.entities, names, strict=True) if name == entity.text]
    masked = {"content": content, "context": context, "metadata": metadata, "entities": entities}
    return item.model_copy(update=masked) if count else item, count


@needs_lock
def store(operation: Operation, batch: list[PreparedItem], change: int) -> list[Part]:
    """Store a batch of items. Returns the parts that now hold these items."""
    if secrets_masked := sum(prepared.secrets_masked for prepared in batch):
        operation.result = dict(Counter(operation.result) + Counter(secrets_masked=secrets_masked))
        operation.save(update_fields=["result"])
    by_document = defaultdict(list)
    for prepared in batch:
        by_document[prepared.item.document_id or str(uuid.uuid4())].append(prepared)
    parts = []
    for document in Document.objects.filter(bank=operation.bank, public_id__in=by_document).order_by("pk"):
        parts += _change_document(operation, document, by_document.pop(document.public_id), change)
    parts += _create_documents(operation, by_document)
    repeats.link(operation.bank, [(new.part, new.openings) for new in batch if new.part.pk])
    return parts


def _create_documents(operation: Operation, batches: dict[str, list[PreparedItem]]) -> list[Part]:
    """Create new documents in bulk: an agent may send each turn of a chat as a document."""
    for batch in batches.values():
        inherit_labels([(prepared.item, prepared.part) for prepared in batch], None, [])
    documents = Document.objects.bulk_create(
        Document(bank=operation.bank, public_id=name, title=title_of(batch[0].item))
        for name, batch in batches.items()
    )
    chunks = [
        chunk for document in documents for chunk in _place_parts(document, batches[document.public_id], 0, 0)
    ]
    parts = Part.objects.bulk_create(prepared.part for batch in batches.values() for prepared in batch)
    Chunk.objects.bulk_create(chunks, batch_size=500)
    DocumentEvent.objects.bulk_create(
        _event(operation, document, DocumentEvent.Kind.RETAIN) for document in documents
    )
    return parts


def _change_document(
    operation: Operation, document: Document, batch: list[PreparedItem], change: int
) -> list[Part]:
    appends = batch[0].item.update_mode == "append"
    old = [] if appends else list(document.current_parts())
    inherit_labels([(prepared.item, prepared.part) for prepared in batch], Labels.of_document(document), old)
    same_text = [part.digest for part in old] == [prepared.part.digest for prepared in batch]
    redated = same_text and any(map(_is_redated, old, batch))
    if same_text and not redated and all(map(_has_same_settings, old, batch)):
        document.current_parts().update(retained_at=timezone.now())
        return old
    hand_on_rulings(operation.bank, old)
    reusable = defaultdict(list)
    if old and not redated:
        for chunk in Chunk.objects.filter(part__in=old).select_related("part").order_by("-position"):
            if chunk.start >= chunk.part.repeated_length:  # or some of it was never read
                reusable[chunk.digest].append(chunk)
    chunks = _place_parts(document, batch, *(_end_of(document) if appends else (0, 0)))
    parts = Part.objects.bulk_create(prepared.part for prepared in batch)
    _store_chunks(chunks, reusable, change)
    event = _event(operation, document, DocumentEvent.Kind.APPEND if appends else DocumentEvent.Kind.RETAIN)
    event.facts_removed = retire_parts(old, change) if old else 0
    event.save()
    if not appends:
        document.title = title_of(batch[0].item)
    document.updated_at, document.is_retired = timezone.now(), False
    document.save()
    return parts


def _place_parts(document: Document, batch: list[PreparedItem], start: int, position: int) -> list[Chunk]:
    """Give the parts their places in the document. Returns their chunks, not yet saved."""
    for prepared in batch:
        prepared.part.document, prepared.part.start = document, start
        start += prepared.part.length + len(PART_SEPARATOR)
    drafts = [(prepared.part, piece) for prepared in batch for piece in prepared.chunks]
    return [
        Chunk(bank=part.bank, part=part, position=number, **asdict(draft))
        for number, (part, draft) in enumerate(drafts, position)
    ]


def _event(operation: Operation, document: Document, kind: DocumentEvent.Kind) -> DocumentEvent:
    bank, asked_at = operation.bank, operation.created_at
    return DocumentEvent(bank=bank, document=document, kind=kind, operation=operation, created_at=asked_at)


@needs_lock
def retire_parts(parts: list[Part], change: int) -> int:
    """Returns how many facts leave recall with them."""
    facts = Fact.objects.filter(chunk__part__in=parts)
    count = facts.valid().count()
    Part.objects.filter(pk__in=[part.pk for part in parts]).update(is_retired=True)
    lifecycle.retire(facts, change)
    repeats.unlink(parts[0].bank, parts)
    return count


def _store_chunks(chunks: list[Chunk], reusable: dict[str, list[Chunk]], change: int) -> None:
    """Save chunks. One that the document already had moves to its new place, with its facts."""
    new, kept, relabelled = [], [], defaultdict(list)
    for chunk in chunks:
        if not reusable.get(chunk.digest):
            new.append(chunk)
            continue
        old = reusable[chunk.digest].pop()
        if lifecycle.labels_of(old.part) != lifecycle.labels_of(chunk.part):
            relabelled[chunk.part].append(old)
        old.part, old.position, old.start, old.text = chunk.part, chunk.position, chunk.start, chunk.text
        kept.append(old)
    Chunk.objects.bulk_create(new, batch_size=500)
    Chunk.objects.bulk_update(kept, ["part", "position", "start", "text"], batch_size=100)
    for part, moved in relabelled.items():
        lifecycle.relabel(Fact.objects.filter(chunk__in=moved), part, change)
    for part, moved in relabelled.items():
        user_names.take_back(
            part.bank, user_names.names_used_by(Fact.objects.filter(chunk__in=moved)), change
        )


def _is_redated(old: Part, new: PreparedItem) -> bool:
    was_given = new.item.timestamp or new.item.is_timeless
    return bool(was_given) and old.timestamp != new.part.timestamp


def _has_same_settings(old: Part, new: PreparedItem) -> bool:
    return all(getattr(old, name) == getattr(new.part, name) for name in COMPARED_FIELDS)


def _end_of(document: Document) -> tuple[int, int]:
    """Where the next part starts, and the position of its first chunk."""
    last = document.current_parts().last()
    if last is None:
        return 0, 0
    position = last.chunks.aggregate(last=Max("position"))["last"]
    return last.start + last.length + len(PART_SEPARATOR), position + 1
