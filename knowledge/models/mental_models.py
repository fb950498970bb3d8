import uuid
from datetime import datetime

from django.db import models
from django.utils import timezone

from banks.models import BankRow, tags_field
from memory.models import Memory
from memory.text.rendering import is_heading


def new_id(prefix: str) -> str:
    return f"{prefix}-{uuid.uuid4().hex}"


def question_about(name: str) -> str:
    """The question of a page that was given only a name."""
    return f"What do we know about {name.removesuffix('?')}?"


class MentalModel(BankRow):
    """A standing answer to one question."""

    class StaleCause(models.TextChoices):
        UNBUILT = "unbuilt", "It has not been built for its present question and scope."
        EVIDENCE_CHANGED = "evidence_changed", "Evidence that it cites has changed."
        EVIDENCE_ERASED = "evidence_erased", "Evidence that it cited was erased."
        NEW_KNOWLEDGE = "new_knowledge", "New knowledge bears on its question."
        GUIDANCE_CHANGED = "guidance_changed", "A directive, the bank's language or its shape has changed."

    class Omission(models.TextChoices):
        """What an LLM's text still lacked when its refresh ended."""

        STATEMENTS = "statements", "The LLM could not work in all that bears on its question."
        OPENING = "opening", "It lacks its opening answer: the LLM wrote none that passed the checks."

    public_id = models.TextField()
    name = models.TextField()
    question = models.TextField()
    tags = tags_field()
    max_tokens = models.IntegerField()
    trigger = models.JSONField(default=dict, help_text="See knowledge.refresh.triggers.")
    needs_approval = models.BooleanField(default=False)
    is_written = models.BooleanField(default=False, help_text="By a person: a refresh only proposes.")
    revision = models.ForeignKey("Revision", models.SET_NULL, null=True, related_name="+")
    proposal = models.ForeignKey(
        "Revision",
        models.SET_NULL,
        null=True,
        related_name="+",
        help_text="The refresh that awaits approval.",
    )

    # Readings of the bank's clock, which counts its changes: how far a refresh has read (`seen`), how far
    # staleness has been checked (`weighed`), and how far new facts were compared with its pins (`vetted`).
    seen = models.BigIntegerField(null=True, help_text="When a refresh last read the bank; none to rebuild.")
    weighed = models.BigIntegerField(default=0, help_text="Changes up to here are in `stale_cause`.")
    vetted = models.BigIntegerField(default=0, help_text="Facts up to here were held against its pins.")

    stale_cause = models.TextField(choices=StaleCause, blank=True)
    omission = models.TextField(choices=Omission, blank=True, default="", db_default="")
    guidance_digest = models.TextField(
        blank=True, default="", db_default="", help_text="See knowledge.refresh.guidance."
    )
    due_at = models.DateTimeField(null=True, help_text="Of its next scheduled refresh.")
    created_at = models.DateTimeField(default=timezone.now)
    refreshed_at = models.DateTimeField(null=True)
    failed_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bank", "public_id"], name="mental_model_id")]
        indexes = [
            models.Index(fields=["due_at"], condition=models.Q(due_at__isnull=False), name="mental_model_due")
        ]

    def blocks(self) -> list["Block"]:
        return list(self.revision.blocks.all()) if self.revision else []

    @property
    def has_own_question(self) -> bool:
        """Whether its question says more than its name."""
        return self.question != question_about(self.name)

    @property
    def has_lost_document(self) -> bool:
        """Whether the document that it shows has been retired."""
        return self.excerpts.filter(document__is_retired=True).exists()

    @property
    def revision_number(self) -> int:
        return (self.revision and self.revision.number) or 0

    @property
    def changed_at(self) -> datetime:
        return self.revision.created_at if self.revision else self.created_at


class Revision(BankRow):
    """An ordered list of blocks. Only erasure ever changes one."""

    class Status(models.TextChoices):
        PUBLISHED = "published"
        PROPOSED = "proposed"

    model = models.ForeignKey(MentalModel, models.CASCADE, related_name="revisions", db_index=False)
    number = models.IntegerField(null=True, help_text="None for a proposal.")
    base = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+", help_text="What it changed."
    )
    status = models.TextField(choices=Status, default=Status.PUBLISHED)
    author = models.TextField(blank=True, help_text="Blank for the machine.")
    cause = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "number"], name="revision_number")]


class ShownBlocks(models.Manager["Block"]):
    def get_queryset(self) -> models.QuerySet["Block"]:
        return super().get_queryset().filter(is_hidden=False)


class Block(BankRow):
    """One heading, paragraph, list or table. It keeps its public id from revision to revision."""

    revision = models.ForeignKey(Revision, models.CASCADE, related_name="blocks")
    public_id = models.TextField()
    position = models.IntegerField()
    text = models.TextField(help_text="Markdown.")
    gap = models.TextField(blank=True, help_text="The white space that a person put after it.")
    author = models.TextField(blank=True, help_text="Blank for the machine.")
    is_pinned = models.BooleanField(default=False)
    is_hidden = models.BooleanField(default=False, help_text="A source was erased, and its review waits.")
    erased_tags = models.JSONField(default=list, help_text="The tags of each erased fact that it cited.")

    objects = ShownBlocks()  # the first manager is also the one behind `revision.blocks`
    with_hidden = models.Manager()

    class Meta:
        ordering = ["position"]
        indexes = [
            models.Index(fields=["bank"], condition=~models.Q(erased_tags=[]), name="block_erased_tags")
        ]

    def facts(self) -> list[Memory]:
        """The facts that it cites and their documents still have. A heading cites only for erasure's sake."""
        if is_heading(self.text):
            return []
        cited = dict.fromkeys(citation.fact for citation in self.citations.all())
        return [fact for fact in cited if not fact.source.part.is_retired]


class Citation(BankRow):
    """A fact that a block rests on, and the belief through which it does."""

    block = models.ForeignKey(Block, models.CASCADE, related_name="citations")
    fact = models.ForeignKey(Memory, models.CASCADE, related_name="citations")
    belief = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="belief_citations")

    class Meta:
        ordering = ["pk"]


class Exclusion(BankRow):
    """What a person took out of a mental model, and a refresh may not put back: a fact, or a heading."""

    model = models.ForeignKey(MentalModel, models.CASCADE, related_name="exclusions")
    fact = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+")
    digest = models.TextField(blank=True, help_text="Of a heading, so that no text is kept.")
