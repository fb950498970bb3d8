"""The list of banks and their figures, which need to count memories."""

from datetime import datetime
from typing import Literal

from django.db.models import Count, Max, Q
from pydantic import BaseModel

from banks.access.actors import Rank
from banks.access.callers import caller_of
from banks.api.banks import BankProfile, profile
from banks.api.parsing import Paging
from banks.api.periods import Period, Series
from banks.api.views import ApiView, BankView, Listing, endpoint
from memory.models import Document, Fact
from memory.queries.stats import Stats, stats_of
from memory.scope import Scope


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


class MemoryPeriod(Period):
    time_field: Literal["created_at", "mentioned_at", "occurred_start"] = "created_at"


class MemoryBucket(BaseModel):
    time: datetime
    world: int = 0
    experience: int = 0
    observation: int = 0
    opinion: int = 0


class MemorySeries(Series):
    time_field: str
    buckets: list[MemoryBucket]


class Banks(ApiView):
    @endpoint(Rank.OUTSIDER)
    def get(self, query: BankFilter) -> BankList:
        """List the banks that the caller may read."""
        reached = caller_of(self.request).banks(Rank.READ_KEY)
        rows = reached.filter(Q(public_id__icontains=query.q) | Q(name__icontains=query.q))
        banks = list(query.page(rows.select_related("clock").order_by("-updated_at", "pk")))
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
        return BankList(banks=summaries, **query.counts(rows))


class BankStats(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self) -> Stats:
        """Count what a bank holds, and its unfinished work."""
        return stats_of(self.bank)


class MemoryTimeseries(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, query: MemoryPeriod) -> MemorySeries:
        """Count memories over a period, by type."""
        counts = query.tally(Scope(self.bank).memories().filter(profile_of=None), query.time_field, "type")
        buckets = [MemoryBucket(time=time, **by_type) for time, by_type in counts.items()]
        return MemorySeries(**query.series_fields(self.bank_id), time_field=query.time_field, buckets=buckets)
