import uuid
from datetime import datetime

from django.db import models
from django.utils import timezone

from banks.models import BankRow, tags_field
from memory.models import Memory


def new_id(prefix: str) -> str:
    return f"{prefix}-{uuid.uuid4().hex}"


class MentalModel(BankRow):
    """A standing answer to one question."""

    public_id = models.TextField()
    name = models.TextField()
    question = models.TextField()
    tags = tags_field()
    max_tokens = models.IntegerField()
    trigger = models.JSONField(default=dict, help_text="See knowledge.triggers.")
    needs_approval = models.BooleanField(default=False)
    revision = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    seen = models.BigIntegerField(
        null=True, help_text="The bank's clock when it was last read; none to rebuild."
    )
    created_at = models.DateTimeField(default=timezone.now)
    refreshed_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bank", "public_id"], name="mental_model_id")]

    def blocks(self) -> list["Block"]:
        return list(self.revision.blocks.all()) if self.revision else []

    @property
    def changed_at(self) -> datetime:
        return self.revision.created_at if self.revision else self.created_at


class Revision(BankRow):
    """An ordered list of blocks. Only erasure ever changes one."""

    class Status(models.TextChoices):
        PUBLISHED = "published"
        PROPOSED = "proposed"
        REJECTED = "rejected"

    model = models.ForeignKey(MentalModel, models.CASCADE, related_name="revisions", db_index=False)
    number = models.IntegerField()
    status = models.TextField(choices=Status, default=Status.PUBLISHED)
    author = models.TextField(blank=True, help_text="Blank for the machine.")
    cause = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "number"], name="revision_number")]


class Block(BankRow):
    """One heading, paragraph, list or table. It keeps its public id from revision to revision."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="blocks")
    public_id = models.TextField()
    position = models.IntegerField()
    text = models.TextField(help_text="Markdown.")
    author = models.TextField(blank=True, help_text="Blank for the machine.")
    is_pinned = models.BooleanField(default=False)

    class Meta:
        ordering = ["position"]

    def facts(self) -> list[Memory]:
        """What it cites that still stands in its document."""
        cited = dict.fromkeys(citation.fact for citation in self.citations.all())
        return [fact for fact in cited if not fact.source.part.is_retired]


class Citation(BankRow):
    """A fact that a block rests on, and the belief through which it does."""

    block = models.ForeignKey(Block, models.CASCADE, related_name="citations")
    fact = models.ForeignKey(Memory, models.CASCADE, related_name="citations")
    belief = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="belief_citations")

    class Meta:
        ordering = ["pk"]
