from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import body
from banks.api.views import BankView
from banks.banks import ensure_bank
from memory.retain import RetainRequest, retain


class RetainReply(BaseModel):
    success: bool = True
    bank_id: str
    items_count: int
    in_background: bool = Field(serialization_alias="async")
    operation_id: UUID


class Retain(BankView):
    @extend_schema(request=RetainRequest, responses=RetainReply)
    def post(self, request: Request) -> Response:
        wanted = body(request, RetainRequest)
        operation = retain(ensure_bank(self.bank_id), wanted)
        return Response(
            RetainReply(
                bank_id=self.bank_id,
                items_count=len(wanted.items),
                in_background=wanted.in_background,
                operation_id=operation.public_id,
            )
        )


urlpatterns = [path("/memories", Retain.as_view())]
