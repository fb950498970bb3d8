import uuid

from django.db import models
from django.utils import timezone

from banks.models.banks import BankRow
from banks.models.operations import Operation


class ModelCall(BankRow):
    """One call to an LLM. The prompt and the reply are not kept, so erasure has nothing to remove here."""

    public_id = models.UUIDField(default=uuid.uuid4, unique=True)
    operation = models.ForeignKey(Operation, models.SET_NULL, null=True, related_name="calls")
    purpose = models.TextField()
    model = models.TextField()
    status = models.TextField()
    error = models.TextField(blank=True)
    input_tokens = models.IntegerField(default=0)
    output_tokens = models.IntegerField(default=0)
    cost = models.FloatField(null=True, help_text="In US dollars, where the price is known.")
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["bank", "started_at"], name="model_call_started")]

    @property
    def duration_ms(self) -> int | None:
        return round((self.ended_at - self.started_at).total_seconds() * 1000) if self.ended_at else None
