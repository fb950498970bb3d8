from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import body
from banks.api.views import BankView
from banks.banks import (
    BankChanges,
    BankSettings,
    overrides_of,
    reset_config,
    settings_of,
    settings_warnings,
    update_bank,
)
from banks.input.fields import Input
from banks.models import Bank


class ConfigUpdate(Input):
    updates: BankSettings


class ConfigReply(BaseModel):
    bank_id: str
    config: dict[str, Any]
    overrides: dict[str, Any]
    warnings: list[str]


def _reply(bank: Bank) -> Response:
    return Response(
        ConfigReply(
            bank_id=bank.public_id,
            config=settings_of(bank),
            overrides=overrides_of(bank),
            warnings=settings_warnings(bank),
        )
    )


class BankConfig(BankView):
    @extend_schema(responses=ConfigReply)
    def get(self, request: Request) -> Response:
        """Get a bank's settings, and those of them that were chosen."""
        return _reply(self.bank)

    @extend_schema(request=ConfigUpdate, responses=ConfigReply)
    def patch(self, request: Request) -> Response:
        """Change some of a bank's settings."""
        updates = body(request, ConfigUpdate).updates
        return _reply(update_bank(self.bank, BankChanges(**updates.given())))

    @extend_schema(responses=ConfigReply)
    def delete(self, request: Request) -> Response:
        """Reset the settings, the mission and the disposition."""
        return _reply(reset_config(self.bank))


urlpatterns = [path("/config", BankConfig.as_view())]
