from django.db import models

from banks.models import BankRow, Operation
from memory.models.documents import Document


class FileOutcome(BankRow):
    """What an upload did to one document, or why one of its files gave none."""

    class Kind(models.TextChoices):  # in the order in which they are listed
        FAILED = "failed"
        MISSING = "missing"
        RENAMED = "renamed"
        RETAINED = "retained"
        UNCHANGED = "unchanged"
        SKIPPED = "skipped"

    operation = models.ForeignKey(Operation, models.CASCADE, related_name="file_outcomes")
    kind = models.TextField(choices=Kind)
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="+")
    name = models.TextField(blank=True, help_text="Of a file that gave no document.")
    note = models.TextField(blank=True)

    @property
    def path(self) -> str:
        return self.document.public_id if self.document else self.name
