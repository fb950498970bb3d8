from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from banks.models import BankRow
from knowledge.models.mental_models import MentalModel
from memory.models import Document, Memory


class Node(BankRow):
    """A folder, or a page: a mental model with a place in the tree."""

    public_id = models.TextField()
    name = models.TextField()
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    model = models.OneToOneField(MentalModel, models.CASCADE, null=True, related_name="page")
    created_at = models.DateTimeField(default=timezone.now)
    trashed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = [Lower("name"), "pk"]
        constraints = [models.UniqueConstraint(fields=["bank", "public_id"], name="node_id")]

    @property
    def is_page(self) -> bool:
        return self.model_id is not None

    @property
    def content(self) -> MentalModel:
        assert self.model, "only a page has content"
        return self.model


class NameSource(BankRow):
    """A fact from which a suggested page or folder got its name."""

    node = models.ForeignKey(Node, models.CASCADE, related_name="name_sources", db_index=False)
    fact = models.ForeignKey(Memory, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["node", "fact"], name="one_name_source")]


class Excerpt(BankRow):
    """A document, or a section of it with its subsections, that a page shows whole or leaves to others."""

    model = models.ForeignKey(MentalModel, models.CASCADE, related_name="excerpts")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    section = models.TextField(
        help_text="The digest of its headings below the title, so that no text is kept."
    )
    is_left_out = models.BooleanField(default=False)


class Dismissal(BankRow):
    """A suggested page that a curator does not want."""

    digest = models.TextField(help_text="Of the topic, so that no text is kept.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bank", "digest"], name="one_dismissal")]
