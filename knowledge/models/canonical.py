import uuid

from django.db import models
from django.utils import timezone

from banks.models import BankRow, Directive
from knowledge.models.mental_models import MentalModel


class Wording(BankRow):
    """Another way to ask the question that a mental model answers."""

    public_id = models.UUIDField(default=uuid.uuid4)
    model = models.ForeignKey(MentalModel, models.CASCADE, related_name="wordings")
    text = models.TextField()
    author = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)


class Clearance(BankRow):
    """The stored verdict on whether a mental model's text keeps a directive, for canonical answers."""

    model = models.ForeignKey(MentalModel, models.CASCADE, related_name="clearances", db_index=False)
    directive = models.ForeignKey(Directive, models.CASCADE, related_name="+")
    digest = models.TextField(help_text="Of the text and the rule: a change to either needs a new check.")
    is_kept = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "directive"], name="one_clearance")]
