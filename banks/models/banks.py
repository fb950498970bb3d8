import uuid
from copy import copy
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from banks.config import Config, Extraction


def tags_field() -> ArrayField:
    """Tags are stored sorted and without repeats, so that equal sets are equal values."""
    return ArrayField(models.TextField(), default=list, blank=True)


class Bank(models.Model):
    public_id = models.TextField(unique=True)
    name = models.TextField()
    mission = models.TextField(blank=True)
    background = models.TextField(blank=True)
    skepticism = models.PositiveSmallIntegerField(default=3)
    literalism = models.PositiveSmallIntegerField(default=3)
    empathy = models.PositiveSmallIntegerField(default=3)
    overrides = models.JSONField(default=dict, help_text="The keys of Config that were set.")
    is_public = models.BooleanField(default=False, help_text="Anyone may read the wiki.")
    awaits_secret_search = models.BooleanField(
        default=False, db_default=False, help_text="It has text from before secrets were masked."
    )
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    @property
    def config(self) -> Config:
        return Config.model_construct(**self.overrides)

    def with_strategy(self, name: str) -> Self:
        """A copy, never to be saved, with the extraction settings of this strategy or of the default one."""
        config, bank = self.config, copy(self)
        strategy = config.retain_strategies.get(name or config.retain_default_strategy, {})
        bank.overrides = self.overrides | {
            key: strategy[key] for key in strategy.keys() & Extraction.model_fields
        }
        return bank


class BankRow(models.Model):
    """A row that belongs to one bank and goes with it."""

    bank = models.ForeignKey(Bank, models.CASCADE, related_name="+")

    class Meta:
        abstract = True


class Clock(models.Model):
    """Counts a bank's changes in the order of their commits. See `banks.lock.writing`."""

    bank = models.OneToOneField(Bank, models.CASCADE, related_name="clock")
    value = models.BigIntegerField(default=0)
    ticked_at = models.DateTimeField(null=True)


class Directive(BankRow):
    public_id = models.UUIDField(default=uuid.uuid4)
    name = models.TextField()
    content = models.TextField()
    priority = models.IntegerField(default=0)
    is_active = models.BooleanField(default=True)
    tags = tags_field()
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bank", "public_id"], name="directive_id")]
