"""What every endpoint under a bank shares."""

from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.views import APIView

from banks.banks import find_bank
from banks.models import Bank


class Listing(BaseModel):
    total: int
    limit: int
    offset: int


class Deleted(BaseModel):
    success: bool = True
    message: str | None = None
    deleted_count: int | None = None


class Gone(BaseModel):
    status: Literal["deleted"] = "deleted"


class BankView(APIView):
    """Handlers take the path's other parameters, and reach the bank through `self.bank`."""

    def dispatch(self, request: Request, *args: Any, bank_id: str, **kwargs: Any) -> Any:  # type: ignore[override]
        self.bank_id = bank_id
        return super().dispatch(request, *args, **kwargs)

    @cached_property
    def bank(self) -> Bank:
        return find_bank(self.bank_id)
