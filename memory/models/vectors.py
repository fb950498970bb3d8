from django.db import models


class VectorSpace(models.Model):
    """The one row that says which embedding model made the stored vectors."""

    model = models.TextField()
    redone_to = models.BigIntegerField(
        null=True, help_text="The last memory re-embedded, while that goes on."
    )
