from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks import directives
from banks.api.parsing import Paging, body, query
from banks.api.views import BankView, Gone, Listing
from banks.directives import DirectiveChanges, NewDirective
from banks.input.fields import Tags
from banks.models import Directive


class DirectiveFilter(Paging):
    tags: Tags = []
    tags_match: Literal["any", "all", "exact"] = "any"
    active_only: bool = True

    def apply(self, rows: QuerySet[Directive]) -> QuerySet[Directive]:
        if self.tags:
            lookup = {"any": "overlap", "all": "contains", "exact": "exact"}[self.tags_match]
            rows = rows.filter(Q(tags=[]) | Q(**{f"tags__{lookup}": self.tags}))
        return rows.filter(is_active=True) if self.active_only else rows


class DirectiveReply(BaseModel):
    id: UUID
    bank_id: str
    name: str
    content: str
    priority: int
    is_active: bool
    tags: list[str]
    created_at: datetime
    updated_at: datetime


class DirectiveList(Listing):
    items: list[DirectiveReply]


class DirectiveView(BankView):
    def describe(self, directive: Directive) -> DirectiveReply:
        return DirectiveReply(**vars(directive) | {"id": directive.public_id, "bank_id": self.bank_id})


class Directives(DirectiveView):
    @extend_schema(responses=DirectiveList)
    def get(self, request: Request) -> Response:
        """List directives, highest priority first."""
        wanted = query(request, DirectiveFilter)
        rows = wanted.apply(directives.directives_of(self.bank))
        return Response(DirectiveList(items=list(map(self.describe, wanted.of(rows))), **wanted.counts(rows)))

    @extend_schema(request=NewDirective, responses=DirectiveReply)
    def post(self, request: Request) -> Response:
        """Create a directive: a rule that reflect's answers must keep."""
        return Response(self.describe(directives.create_directive(self.bank, body(request, NewDirective))))


class DirectiveDetail(DirectiveView):
    @extend_schema(responses=DirectiveReply)
    def get(self, request: Request, directive_id: str) -> Response:
        """Get a directive."""
        return Response(self.describe(directives.find_directive(self.bank, directive_id)))

    @extend_schema(request=DirectiveChanges, responses=DirectiveReply)
    def patch(self, request: Request, directive_id: str) -> Response:
        """Change a directive."""
        changes = body(request, DirectiveChanges)
        return Response(self.describe(directives.update_directive(self.bank, directive_id, changes)))

    @extend_schema(responses=Gone)
    def delete(self, request: Request, directive_id: str) -> Response:
        """Delete a directive."""
        directives.delete_directive(self.bank, directive_id)
        return Response(Gone())


urlpatterns = [
    path("/directives", Directives.as_view()),
    path("/directives/<directive_id>", DirectiveDetail.as_view()),
]
