import uuid
from typing import ClassVar, Self

from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models.functions import Coalesce, Substr
from django.utils import timezone
from pgvector.django import HalfVectorField

from banks.models import Bank, BankRow, tags_field
from memory.models.documents import Authority, Chunk

REASONS_LABEL = " Reasons: "  # in an opinion's text, between its judgement and its reasons
WHEN = Coalesce("occurred_start", "mentioned_at")  # a memory's place on the timeline
QUOTE = Substr("chunk__text", models.F("start") + 1, models.F("end") - models.F("start"))  # of a fact
HAS_ONLY_DAY_ADDED = models.Q(chunk__part__is_undated=True, mentioned_at=models.F("chunk__part__timestamp"))


class MemoryQuerySet(models.QuerySet):
    def valid(self) -> Self:
        return self.filter(state=Memory.State.VALID)

    def with_source(self) -> Self:
        return self.select_related("chunk__part__document").defer("embedding")


class Memory(BankRow):
    """A fact or a belief. One table holds them all, so that one index serves recall."""

    class Type(models.TextChoices):
        WORLD = "world"
        EXPERIENCE = "experience"
        OBSERVATION = "observation"
        OPINION = "opinion"

    class State(models.TextChoices):
        VALID = "valid"
        RETIRED = "retired", "Its sources no longer say it"
        INVALIDATED = "invalidated", "A person ruled it wrong"

    FACT_TYPES = (Type.WORLD, Type.EXPERIENCE)

    bank = models.ForeignKey(Bank, models.CASCADE, related_name="+", db_index=False)
    public_id = models.UUIDField(default=uuid.uuid4)
    type = models.TextField(choices=Type)
    state = models.TextField(choices=State, default=State.VALID)
    text = models.TextField()
    layout = models.JSONField(default=dict, help_text="How the source set it out; see memory.text.layout.")
    tags = tags_field()
    authority = models.SmallIntegerField(choices=Authority, default=Authority.NORMAL)
    occurred_start = models.DateTimeField(null=True)
    occurred_end = models.DateTimeField(null=True)
    mentioned_at = models.DateTimeField(null=True)
    valid_until = models.DateTimeField(null=True, help_text="When something newer superseded it.")
    changed = models.BigIntegerField(help_text="The bank's clock at its last change.")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    # What recall searches. The vector has no fixed size, so that the embedding model can change.
    embedding = HalfVectorField()
    cue = models.TextField(
        blank=True, help_text="Words that find it but are not shown: the question answered."
    )
    token_count = models.IntegerField(default=0)
    term_count = models.IntegerField(default=0)

    # Facts only.
    chunk = models.ForeignKey(Chunk, models.CASCADE, null=True, related_name="facts")
    start = models.IntegerField(default=0, help_text="In the chunk's text.")
    end = models.IntegerField(default=0)
    speaker = models.TextField(blank=True)
    given_name = models.TextField(
        blank=True, default="", db_default="", help_text="The user's, if it tells it."
    )
    borrowed_name = models.TextField(
        blank=True, default="", db_default="", help_text="The user's, if only another fact gave it."
    )
    is_lasting = models.BooleanField(default=True, help_text="Worth an observation.")
    is_overruled = models.BooleanField(
        default=False, db_default=False, help_text="A person corrected or rejected an observation of it."
    )
    consolidated_at = models.DateTimeField(null=True)
    consolidation_failed_at = models.DateTimeField(null=True, help_text="When an LLM could not judge it.")

    # Beliefs only.
    proof_count = models.IntegerField(default=1)
    confidence = models.FloatField(null=True)
    reasons = models.TextField(
        blank=True, default="", db_default="", help_text="The end of an opinion's text."
    )
    is_pattern = models.BooleanField(
        default=False, db_default=False, help_text="An observation that generalises from its facts."
    )
    source_digest = models.TextField(
        blank=True, default="", db_default="", help_text="Of what an LLM was given to word a profile."
    )
    is_pinned = models.BooleanField(default=False)
    superseded_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="supersedes")
    profile_of = models.ForeignKey("memory.Entity", models.CASCADE, null=True, related_name="profiles")

    objects = MemoryQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bank", "public_id"], name="memory_id")]
        indexes = [
            models.Index(fields=["bank", "type", "state"], include=["term_count"], name="memory_type"),
            models.Index(fields=["bank", "changed"], name="memory_changed"),
            models.Index(fields=["bank", "occurred_start", "occurred_end"], name="memory_occurred"),
            models.Index(fields=["bank", "mentioned_at", "id"], name="memory_mentioned"),
            models.Index(
                fields=["bank", "id"],
                condition=models.Q(consolidated_at=None, chunk__isnull=False),
                name="memory_unconsolidated",
            ),
            models.Index(
                "bank",
                WHEN.desc(nulls_last=True),
                models.F("id").desc(),
                include=["type", "created_at"],  # so that the console counts without reading rows
                condition=models.Q(state="valid"),
                name="memory_timeline",
            ),
            models.Index(
                fields=["bank", "given_name"], condition=~models.Q(given_name=""), name="memory_given_name"
            ),
            models.Index(
                fields=["bank", "changed"], condition=models.Q(layout__kind="row"), name="memory_rows"
            ),
            GinIndex(fields=["tags"], name="memory_tags"),
            models.Index(fields=["bank", "id"], name="memory_order"),
            models.Index(
                fields=["bank", "consolidated_at"],
                condition=models.Q(consolidated_at__isnull=False),
                name="memory_consolidated",
            ),
            models.Index(
                fields=["bank"],
                condition=models.Q(consolidation_failed_at__isnull=False),
                name="memory_failed",
            ),
            models.Index(
                fields=["bank", "valid_until"],
                condition=models.Q(valid_until__isnull=False),
                name="memory_superseded",
            ),
        ]  # and a large bank has an index of its vectors: see memory.index.vectors

    @property
    def is_fact(self) -> bool:
        return self.type in self.FACT_TYPES

    @property
    def is_current(self) -> bool:
        return self.state == self.State.VALID and self.valid_until is None

    @property
    def source(self) -> Chunk:
        assert self.chunk, "only a fact has a source"
        return self.chunk

    @property
    def quote(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def has_only_day_added(self) -> bool:
        """Whether neither its file nor its message says when it was written."""
        return self.source.part.is_undated and self.mentioned_at == self.source.part.timestamp

    @property
    def span(self) -> tuple[int, int]:
        """Where the quote stands in its document's text."""
        offset = self.source.part.start + self.source.start
        return offset + self.start, offset + self.end


class TypeFilteredManager(models.Manager.from_queryset(MemoryQuerySet)):  # type: ignore[misc]
    def get_queryset(self) -> MemoryQuerySet:
        return super().get_queryset().filter(type__in=self.model.TYPES)


class Fact(Memory):
    TYPES = Memory.FACT_TYPES
    objects: ClassVar = TypeFilteredManager()

    class Meta:
        proxy = True


class Observation(Memory):
    TYPES = (Memory.Type.OBSERVATION,)
    objects: ClassVar = TypeFilteredManager()

    class Meta:
        proxy = True


class Opinion(Memory):
    TYPES = (Memory.Type.OPINION,)
    objects: ClassVar = TypeFilteredManager()

    class Meta:
        proxy = True


class Posting(BankRow):
    """One term of one valid memory: the keyword index."""

    bank = models.ForeignKey(Bank, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    term = models.TextField(db_collation="C")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="postings")
    frequency = models.SmallIntegerField()
    length = models.IntegerField(help_text="The memory's number of terms, so that BM25 needs no join.")

    class Meta:
        indexes = [
            models.Index(
                fields=["bank", "term", "memory"], include=["frequency", "length"], name="posting_term"
            )
        ]


class Link(BankRow):
    """A cause or a near neighbour. Links by entity and by time are joins, and have no rows."""

    class Kind(models.TextChoices):
        SEMANTIC = "semantic"
        CAUSED_BY = "caused_by"

    kind = models.TextField(choices=Kind)
    source = models.ForeignKey(Memory, models.CASCADE, related_name="links", db_index=False)
    target = models.ForeignKey(Memory, models.CASCADE, related_name="backlinks")
    weight = models.FloatField(default=1)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "target", "kind"], name="one_link")]
