"""What the API's views are made of: `endpoint`, the base classes, and the replies that many share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, get_type_hints

from django.http import HttpResponseBase
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from banks.access.actors import Rank
from banks.access.rules import Access
from banks.api.parsing import read_request
from banks.banks import find_bank
from banks.models import Bank

BANK_API = "v1/default/banks/<bank_id>"


@dataclass(frozen=True)
class Endpoint:
    """One method of an API view, with all that the gate and the OpenAPI document need to know of it."""

    handler: Callable[..., Any]
    access: Access
    query: type[BaseModel] | None
    body: type[BaseModel] | None
    form: dict[str, Any] | None
    status: int
    replies: dict[Any, Any]

    def __get__(self, view: Any, _: type) -> Any:
        return self if view is None else lambda request, **ids: self._answer(view, request, ids)

    def _answer(self, view: APIView, request: Request, ids: dict[str, Any]) -> HttpResponseBase:
        given = read_request(request, self.query, self.body, is_upload=bool(self.form))
        reply = self.handler(view, **ids, **given)
        return reply if isinstance(reply, HttpResponseBase) else Response(reply, status=self.status)


def endpoint(
    rank: Rank,
    *,
    status: int = 200,
    form: dict[str, Any] | None = None,
    replies: dict[Any, Any] | None = None,
    **options: Any,
) -> Callable[[Callable[..., Any]], Endpoint]:
    """Declare a method of an `ApiView`: who may call it, what it reads and what it answers.

    The handler's parameters `query` and `body` are parsed into the models that annotate them, and its return
    annotation is the reply. One that builds its own response lists `replies` by status. `form` is the JSON
    Schema of a multipart body, which the handler reads by itself. The options are the fields of `Access`.
    """

    def declare(handler: Callable[..., Any]) -> Endpoint:
        types = get_type_hints(handler)
        access = Access(rank, **options).for_method(handler.__name__.upper())
        query, body = types.get("query"), types.get("body")
        return Endpoint(handler, access, query, body, form, status, replies or {status: types["return"]})

    return declare


class ApiView(APIView):
    """A view whose `get`, `post` and the like are each an `endpoint`."""

    options = None  # type: ignore[assignment]

    @classmethod
    def as_view(cls, **initkwargs: Any) -> Any:
        view: Any = super().as_view(**initkwargs)
        handlers = {
            name.upper(): found for name in cls.http_method_names if (found := getattr(cls, name, None))
        }
        if all(isinstance(handler, Endpoint) for handler in handlers.values()):  # or it counts as undeclared
            view.access_by_method = {method: handler.access for method, handler in handlers.items()}
        return view


class BankView(ApiView):
    """A view below a bank's address. Handlers take the address's other ids, and the bank from `self.bank`."""

    def dispatch(self, request: Request, *args: Any, bank_id: str, **kwargs: Any) -> Any:  # type: ignore[override]
        self.bank_id = bank_id
        return super().dispatch(request, *args, **kwargs)

    @cached_property
    def bank(self) -> Bank:
        return find_bank(self.bank_id)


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
