import uuid

from django.db import models
from django.utils import timezone

from banks.models import BankRow, tags_field


class Question(BankRow):
    """A question that someone sent to the curators. It is deleted once they answer or dismiss it."""

    review_id = models.UUIDField(default=uuid.uuid4, help_text="Like questions share one review.")
    text = models.TextField()
    note = models.TextField(blank=True, help_text="What was wrong with the answer.")
    tags = tags_field()
    author = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
