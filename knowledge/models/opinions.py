from django.db import models

from banks.models import BankRow, tags_field
from memory.models import Memory


class Outlook(BankRow):
    """An opinion's tracking row: the scope whose facts may count for it, and how far those have been read."""

    opinion = models.OneToOneField(Memory, models.CASCADE, related_name="outlook")
    groups = models.JSONField(default=list, help_text="The tag filter of the reflect that formed it.")
    tags = tags_field()
    seen = models.BigIntegerField(help_text="The bank's clock when its facts were last read.")
    must_recount = models.BooleanField(default=False)
