import uuid

from django.db import models
from django.utils import timezone

from banks.models import BankRow
from memory.models.documents import Document


class RefusedText(BankRow):
    """What an LLM wrote and we did not keep, or work that its provider would not do. For curators."""

    class Task(models.TextChoices):
        EXTRACTION = "extraction"
        CONSOLIDATION = "consolidation"
        PAGE = "page"
        ANSWER = "answer"
        OPINION = "opinion"

    public_id = models.UUIDField(default=uuid.uuid4)
    task = models.TextField(choices=Task)
    subject = models.TextField(blank=True, help_text="The page's name, or the question.")
    text = models.TextField(blank=True, help_text="Blank if the provider stopped the call.")
    reason = models.TextField()
    sources = models.JSONField(default=list, help_text="The texts that it was judged against.")
    created_at = models.DateTimeField(default=timezone.now)


class RefusalOrigin(BankRow):
    """A document whose words a refused text may hold. Not a fact: those go when a document is read again."""

    refused = models.ForeignKey(RefusedText, models.CASCADE, related_name="origins")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
