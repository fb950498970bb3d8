from datetime import datetime
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from banks import webhooks
from banks.api.parsing import Paging, body, query
from banks.api.views import BankView, Deleted, Listing
from banks.input.fields import Input
from banks.models import Delivery, Webhook
from banks.webhooks.request import HttpConfig, NewWebhook, WebhookChanges


class DeliveryQuery(Input):
    limit: int = Field(50, ge=1, le=200)
    cursor: str | None = Field(None, pattern=r"^[0-9]{0,18}$", description="A reply's `next_cursor`.")


class WebhookReply(BaseModel):
    id: UUID
    bank_id: str
    url: str
    secret: str | None = Field(description="Only when the server has just made it.")
    event_types: list[str]
    enabled: bool
    http_config: HttpConfig
    created_at: datetime
    updated_at: datetime


class WebhookList(Listing):
    items: list[WebhookReply]


class DeliveryReply(BaseModel):
    id: UUID
    event_id: UUID
    webhook_id: UUID
    url: str
    event_type: str
    status: str
    attempts: int
    next_retry_at: datetime | None
    last_error: str | None
    last_response_status: int | None
    last_response_body: str | None = Field(None, description="Always null: a reply's body is not read.")
    last_attempt_at: datetime | None
    created_at: datetime
    updated_at: datetime


class DeliveryList(BaseModel):
    items: list[DeliveryReply]
    next_cursor: str | None


def describe_delivery(delivery: Delivery, webhook: Webhook) -> DeliveryReply:
    derived = {
        "id": delivery.public_id,
        "webhook_id": webhook.public_id,
        "url": webhook.url,
        "next_retry_at": delivery.due_at if delivery.status == Delivery.Status.PENDING else None,
        "last_error": delivery.last_error or None,
        "updated_at": delivery.last_attempt_at or delivery.created_at,
    }
    return DeliveryReply(**vars(delivery) | derived)


class WebhookView(BankView):
    def describe(self, webhook: Webhook, secret: str | None = None) -> WebhookReply:
        shown = {"secret": secret, "http_config": HttpConfig(**webhook.http_config).hidden()}
        return WebhookReply(**vars(webhook) | shown | {"id": webhook.public_id, "bank_id": self.bank_id})


class Webhooks(WebhookView):
    @extend_schema(responses=WebhookList)
    def get(self, request: Request) -> Response:
        """List webhooks."""
        wanted, rows = query(request, Paging), webhooks.webhooks_of(self.bank)
        return Response(WebhookList(items=list(map(self.describe, wanted.of(rows))), **wanted.counts(rows)))

    @extend_schema(request=NewWebhook, responses={201: WebhookReply})
    def post(self, request: Request) -> Response:
        """Create a webhook."""
        wanted = body(request, NewWebhook)
        webhook = webhooks.create_webhook(self.bank, wanted)
        return Response(self.describe(webhook, None if wanted.secret else webhook.secret), status=201)


class WebhookDetail(WebhookView):
    @extend_schema(request=WebhookChanges, responses=WebhookReply)
    def patch(self, request: Request, webhook_id: str) -> Response:
        """Change a webhook."""
        changes = body(request, WebhookChanges)
        return Response(self.describe(webhooks.update_webhook(self.bank, webhook_id, changes)))

    @extend_schema(responses=Deleted)
    def delete(self, request: Request, webhook_id: str) -> Response:
        """Delete a webhook."""
        webhooks.delete_webhook(self.bank, webhook_id)
        return Response(Deleted(deleted_count=1))


class Deliveries(BankView):
    @extend_schema(responses=DeliveryList)
    def get(self, request: Request, webhook_id: str) -> Response:
        """List a webhook's deliveries, newest first."""
        wanted, webhook = query(request, DeliveryQuery), webhooks.find_webhook(self.bank, webhook_id)
        rows = webhook.deliveries.order_by("-pk")
        found = list((rows.filter(pk__lte=int(wanted.cursor)) if wanted.cursor else rows)[: wanted.limit + 1])
        following = str(found.pop().pk) if len(found) > wanted.limit else None
        items = [describe_delivery(each, webhook) for each in found]
        return Response(DeliveryList(items=items, next_cursor=following))


urlpatterns = [
    path("/webhooks", Webhooks.as_view()),
    path("/webhooks/<webhook_id>", WebhookDetail.as_view()),
    path("/webhooks/<webhook_id>/deliveries", Deliveries.as_view()),
]
