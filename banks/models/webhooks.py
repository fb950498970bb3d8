import uuid

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from banks.models.banks import BankRow


class Webhook(BankRow):
    public_id = models.UUIDField(default=uuid.uuid4, unique=True)
    url = models.TextField()
    secret = models.TextField(blank=True)
    event_types = ArrayField(models.TextField())
    enabled = models.BooleanField(default=True)
    http_config = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)


class Delivery(BankRow):
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    event_id = models.UUIDField()
    event_type = models.TextField()
    payload = models.JSONField(help_text="Ids and counts only.")
    status = models.TextField(default="pending")
    attempts = models.IntegerField(default=0)
    last_error = models.TextField(blank=True)
    last_response_status = models.IntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["webhook", "event_id"], name="one_delivery_an_event")]
