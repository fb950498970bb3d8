"""Read and rewrite all the text that a bank holds. The tables are not listed, so that none is forgotten."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models.functions import Cast
from django.db.models.lookups import Regex

from banks.lock import needs_lock
from banks.models import Bank, BankRow, Delivery, ModelCall, Operation, StoredFile, Webhook
from memory import index, lifecycle
from memory.consolidation import beliefs
from memory.entities.naming import forget_unused_names
from memory.models import Alias, Chunk, Entity, HeldSecret, Memory, Mention, Part, Posting
from memory.models.documents import digest_of
from memory.secrets.masking import Rewrite, rewritten

# These hold no text of users, or an index that is made again from it, or the secrets themselves.
OTHER_TABLES = (Operation, ModelCall, StoredFile, Webhook, Delivery, Posting, Alias, HeldSecret)
IDENTIFIERS = ("public_id", "block_id", "digest", "section", "groups", "trigger", "erased_tags")


@dataclass(frozen=True)
class Place:
    """A row with text. For `Chunk`, the key is a part's: a secret may lie across two of its chunks."""

    table: type[BankRow]
    key: int


def read_all(bank: Bank, pattern: str = "") -> Iterator[tuple[Place, list[Any]]]:
    """Each row's texts and JSON, documents first. With a pattern, only the rows that match it."""
    chunks = Chunk.objects.filter(bank=bank)
    if pattern:
        chunks = chunks.filter(part__in=chunks.filter(text__regex=pattern).values("part"))
    in_order = chunks.order_by("part", "start").values_list("part", "text").iterator(500)
    for key, own in groupby(in_order, lambda row: row[0]):
        yield Place(Chunk, key), ["".join(text for _, text in own)]
    for table in apps.get_models():
        if issubclass(table, BankRow) and table is not Chunk and (columns := _text_columns(table)):
            rows = table._base_manager.filter(bank=bank)
            if pattern:
                matches = (Regex(Cast(column, models.TextField()), pattern) for column in columns)
                rows = rows.filter(models.Q(*matches, _connector=models.Q.OR))
            for key, *values in rows.order_by("pk").values_list("pk", *columns).iterator(500):
                yield Place(table, key), values


@needs_lock
def rewrite_all(
    bank: Bank, places: list[Place], rewrite_for: Callable[[list[Any]], Rewrite], change: int
) -> None:
    """Rewrite these rows at equal length, and what is searched with them. `rewrite_for` sees a row first."""
    memories, lost_names = [], set()
    for place in places:
        if place.table is Chunk:
            _rewrite_part(place.key, rewrite_for)
        elif row := place.table._base_manager.filter(pk=place.key).first():
            columns = _text_columns(place.table)
            before = [getattr(row, column) for column in columns]
            after = dict(zip(columns, rewritten(before, rewrite_for(before)), strict=True))
            place.table._base_manager.filter(pk=row.pk).update(**after)
            if isinstance(row, Memory):
                memories.append(row.pk)
                gone = (m for m in row.mentions.all() if m.name in row.text and m.name not in after["text"])
                lost_names |= {(mention.pk, mention.entity_id, mention.name) for mention in gone}
            elif isinstance(row, Mention):
                lost_names.add((row.pk, row.entity_id, row.name))
            elif isinstance(row, Entity):
                lost_names.add((0, row.pk, row.name))
    # A name that was a secret, or a piece of one, names nothing.
    Mention.objects.filter(index.among(key for key, _, _ in lost_names)).delete()
    forget_unused_names({(entity, name) for _, entity, name in lost_names})
    _reindex(list(Memory.objects.filter(index.among(memories))), change)
    StoredFile.objects.filter(bank=bank, kind=StoredFile.Kind.ARCHIVE).delete()
    lifecycle.queue_next_work(bank)


def _text_columns(table: type[BankRow]) -> list[str]:
    if table in OTHER_TABLES or table._meta.proxy:
        return []
    texts = (field for field in table._meta.fields if isinstance(field, models.TextField | models.JSONField))
    return [field.name for field in texts if not field.choices and field.name not in IDENTIFIERS]


def _rewrite_part(key: int, rewrite_for: Callable[[list[Any]], Rewrite]) -> None:
    chunks = list(Chunk.objects.filter(part=key))
    before = "".join(chunk.text for chunk in chunks)
    after, start = rewrite_for([before])(before), 0
    for chunk in chunks:
        text = after[start : start + len(chunk.text)]
        start += len(text)
        if text != chunk.text:
            Chunk.objects.filter(pk=chunk.pk).update(text=text, digest=digest_of(text))
    Part.objects.filter(pk=key).update(digest=digest_of(after), turns_digest="")


def _reindex(memories: list[Memory], change: int) -> None:
    index.prepare(memories)
    for memory in memories:
        beliefs.save(memory, change)
        beliefs.reindex(memory)
