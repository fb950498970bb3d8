import uuid

from django.db import models
from django.utils import timezone

from banks.models import BankRow
from knowledge.models.mental_models import MentalModel, Revision
from memory.models import Memory, Ruling


class Review(BankRow):
    """Something about a mental model that waits for a curator."""

    class Kind(models.TextChoices):
        CHALLENGE = "challenge"
        PROPOSAL = "proposal"
        FLAG = "flag"

    class Cause(models.TextChoices):
        """What befell the evidence of a pinned block. A label is what the curator is told."""

        SOURCE_ERASED = (
            "source_erased",
            "This pinned block is hidden, since a source of it was erased. Accept to erase it too.",
        )
        CORRECTED = "corrected", "A curator corrected a memory that this block rests on."
        REJECTED = "rejected", "A curator rejected a memory that this block rests on."

    public_id = models.UUIDField(default=uuid.uuid4)
    kind = models.TextField(choices=Kind)
    cause = models.TextField(choices=Cause, blank=True, default="")
    model = models.ForeignKey(MentalModel, models.CASCADE, related_name="reviews")
    block_id = models.TextField(blank=True)
    fact = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+", help_text="The challenger.")
    ruling = models.ForeignKey(Ruling, models.CASCADE, null=True, related_name="+", help_text="On `fact`.")
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, related_name="+", help_text="Proposed.")
    note = models.TextField(blank=True, help_text="A flag's reason, or the text that a challenge suggests.")
    author = models.TextField(blank=True)
    outcome = models.TextField(blank=True, help_text="Blank while it is open.")
    settled_by = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    settled_at = models.DateTimeField(null=True)
