import uuid

from django.db import models
from django.utils import timezone

from banks.models import BankRow
from memory.models.memories import Memory


class Entity(BankRow):
    class Kind(models.TextChoices):
        PERSON = "person"
        ORGANISATION = "organisation"
        PLACE = "place"
        PRODUCT = "product"
        CONCEPT = "concept"

    public_id = models.UUIDField(default=uuid.uuid4)
    name = models.TextField()
    kind = models.TextField(choices=Kind, default=Kind.CONCEPT)
    is_curated = models.BooleanField(default=False, help_text="A person named, merged or split it.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bank", "public_id"], name="entity_id")]


class Alias(BankRow):
    """A name that an entity goes by, in folded form. Two entities may share one."""

    entity = models.ForeignKey(Entity, models.CASCADE, related_name="aliases", db_index=False)
    key = models.TextField(db_collation="C")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entity", "key"], name="one_alias")]
        indexes = [models.Index(fields=["bank", "key"], name="alias_key")]


class Mention(BankRow):
    entity = models.ForeignKey(Entity, models.CASCADE, related_name="mentions", db_index=False)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="mentions")
    name = models.TextField(help_text="As this memory's source wrote it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entity", "memory"], name="one_mention")]
