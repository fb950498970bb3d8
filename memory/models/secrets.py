import uuid

from django.db import models
from django.utils import timezone

from banks.models import BankRow


class HeldSecret(BankRow):
    """A secret that was found in stored text. Until its review is settled, it is kept only here."""

    class Kind(models.TextChoices):
        PRIVATE_KEY = "private_key", "private key"
        KEY = "key", "key or token"
        PASSWORD = "password", "password"
        CARD = "card", "card number"

    public_id = models.UUIDField(default=uuid.uuid4)
    kind = models.TextField(choices=Kind)
    digest = models.TextField(help_text="Of its letters and digits.")
    masks = models.JSONField(
        default=dict, help_text="Each mask that stands for it, and the text it replaced."
    )
    is_harmless = models.BooleanField(default=False, help_text="A curator said so: it is never masked again.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bank", "digest"], name="one_held_secret")]
