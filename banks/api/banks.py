from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import body
from banks.api.views import BankView, Deleted
from banks.banks import (
    TRAITS,
    BankChanges,
    Disposition,
    add_background,
    delete_bank,
    ensure_bank,
    settings_warnings,
    update_bank,
)
from banks.input.fields import Input, Text
from banks.models import Bank


class BankProfile(BaseModel):
    bank_id: str
    name: str
    disposition: Disposition
    mission: str
    background: str
    warnings: list[str]


class NewDisposition(Input):
    disposition: Disposition


class MoreBackground(Input):
    content: Text


def profile(bank: Bank) -> BankProfile:
    return BankProfile(
        bank_id=bank.public_id,
        name=bank.name,
        disposition=Disposition(**{trait: getattr(bank, trait) for trait in TRAITS}),
        mission=bank.mission,
        background=bank.background,
        warnings=settings_warnings(bank),
    )


class BankDetail(BankView):
    @extend_schema(request=BankChanges, responses=BankProfile)
    def put(self, request: Request) -> Response:
        """Create a bank, or change what is given of an existing one."""
        changes = body(request, BankChanges)
        return Response(profile(update_bank(ensure_bank(self.bank_id), changes)))

    @extend_schema(request=BankChanges, responses=BankProfile)
    def patch(self, request: Request) -> Response:
        """Change a bank's name, mission, background, disposition or settings."""
        return Response(profile(update_bank(self.bank, body(request, BankChanges))))

    @extend_schema(responses=Deleted)
    def delete(self, request: Request) -> Response:
        """Delete a bank and all that it holds."""
        delete_bank(self.bank)
        return Response(Deleted(message=f"The bank {self.bank_id!r} and all that it held are deleted."))


class Profile(BankView):
    @extend_schema(responses=BankProfile, deprecated=True)
    def get(self, request: Request) -> Response:
        """Get a bank's name, mission, background and disposition."""
        return Response(profile(self.bank))

    @extend_schema(request=NewDisposition, responses=BankProfile, deprecated=True)
    def put(self, request: Request) -> Response:
        """Set a bank's disposition."""
        changes = BankChanges(disposition=body(request, NewDisposition).disposition)
        return Response(profile(update_bank(self.bank, changes)))


class Background(BankView):
    @extend_schema(request=MoreBackground, responses=BankProfile, deprecated=True)
    def post(self, request: Request) -> Response:
        """Add a line to a bank's background."""
        return Response(profile(add_background(self.bank, body(request, MoreBackground).content)))


urlpatterns = [
    path("", BankDetail.as_view()),
    path("/profile", Profile.as_view()),
    path("/background", Background.as_view()),
]
