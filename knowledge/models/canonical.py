from django.db import models

from banks.models import BankRow
from knowledge.models.mental_models import MentalModel


class Wording(BankRow):
    """Another way to ask the question that a mental model answers."""

    model = models.ForeignKey(MentalModel, models.CASCADE, related_name="wordings")
    text = models.TextField()
