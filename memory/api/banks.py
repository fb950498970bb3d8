"""The list of banks and their figures, which need to count memories."""

from datetime import datetime

from django.db.models import Count, Max, Q
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from banks.access.callers import caller_of
from banks.actors import Rank
from banks.api.banks import BankProfile, profile
from banks.api.parsing import Paging, query
from banks.api.views import BankView, Listing
from memory.models import Document, Fact
from memory.stats import Stats, stats_of


class BankFilter(Paging):
    q: str = ""


class BankSummary(BankProfile):
    created_at: datetime
    updated_at: datetime
    fact_count: int
    last_document_at: datetime | None
    last_write_at: datetime | None


class BankList(Listing):
    banks: list[BankSummary]


class Banks(APIView):
    @extend_schema(responses=BankList)
    def get(self, request: Request) -> Response:
        wanted = query(request, BankFilter)
        reached = caller_of(request).banks(Rank.READ_KEY)
        rows = reached.filter(Q(public_id__icontains=wanted.q) | Q(name__icontains=wanted.q))
        banks = list(wanted.of(rows.select_related("clock").order_by("-updated_at", "pk")))
        facts = dict(
            Fact.objects.valid().filter(bank__in=banks).values_list("bank").annotate(count=Count("*"))
        )
        documents = dict(
            Document.objects.filter(bank__in=banks).values_list("bank").annotate(Max("updated_at"))
        )
        summaries = [
            BankSummary(
                **dict(profile(bank)),
                created_at=bank.created_at,
                updated_at=bank.updated_at,
                fact_count=facts.get(bank.pk, 0),
                last_document_at=documents.get(bank.pk),
                last_write_at=bank.clock.ticked_at,
            )
            for bank in banks
        ]
        return Response(BankList(banks=summaries, **wanted.counts(rows)))


class BankStats(BankView):
    @extend_schema(responses=Stats)
    def get(self, request: Request) -> Response:
        return Response(stats_of(self.bank))


urlpatterns = [path("/stats", BankStats.as_view())]
site_urlpatterns = [path("v1/default/banks", Banks.as_view())]
