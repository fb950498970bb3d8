from django.db import models

from banks.models import BankRow, tags_field
from memory.models import Memory


class Outlook(BankRow):
    """Which facts may bear on an opinion, and how far they have been weighed."""

    opinion = models.OneToOneField(Memory, models.CASCADE, related_name="outlook")
    groups = models.JSONField(default=list, help_text="The tag filter of the reflect that formed it.")
    tags = tags_field()
    seen = models.BigIntegerField(help_text="The bank's clock when its facts were last read.")
    must_recount = models.BooleanField(default=False)
