from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import body
from banks.api.views import BankView
from banks.banks import TRAITS, BankChanges, idle_settings, reset_config, update_bank
from banks.errors import Refusal
from banks.fields import Input
from banks.models import Bank

PROFILE = {"reflect_mission": "mission"} | {f"disposition_{trait}": trait for trait in TRAITS}


class ConfigUpdate(Input):
    updates: dict[str, Any]


class ConfigReply(BaseModel):
    bank_id: str
    config: dict[str, Any]
    overrides: dict[str, Any]
    warnings: list[str]


def _reply(bank: Bank) -> Response:
    profile = {key: getattr(bank, field) for key, field in PROFILE.items()}
    changed = {key: value for key, value in profile.items() if value != getattr(Bank(), PROFILE[key])}
    return Response(
        ConfigReply(
            bank_id=bank.public_id,
            config=dict(bank.config) | profile,
            overrides=bank.overrides | changed,
            warnings=idle_settings(bank),
        )
    )


class BankConfig(BankView):
    @extend_schema(responses=ConfigReply)
    def get(self, request: Request) -> Response:
        return _reply(self.bank)

    @extend_schema(request=ConfigUpdate, responses=ConfigReply)
    def patch(self, request: Request) -> Response:
        updates = body(request, ConfigUpdate).updates
        known = [*dict(self.bank.config), *PROFILE]
        if unknown := [key for key, value in updates.items() if key not in known and value is not None]:
            raise Refusal(f"There is no setting {unknown[0]!r} here. These exist: {', '.join(known)}.")
        return _reply(update_bank(self.bank, BankChanges.model_validate(updates)))

    @extend_schema(responses=ConfigReply)
    def delete(self, request: Request) -> Response:
        return _reply(reset_config(self.bank))


urlpatterns = [path("/config", BankConfig.as_view())]
