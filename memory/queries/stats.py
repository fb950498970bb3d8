"""How much a bank holds, and how much of its work is done."""

from collections import Counter
from datetime import datetime

from django.db.models import Count, Max, QuerySet
from pydantic import BaseModel

from banks.models import Bank, Operation
from memory import lifecycle
from memory.models import Document, Link, Memory


class Stats(BaseModel):
    bank_id: str
    total_nodes: int
    total_links: int
    total_documents: int
    total_observations: int
    nodes_by_fact_type: dict[str, int]
    links_by_link_type: dict[str, int]
    links_by_fact_type: dict[str, int]
    links_breakdown: dict[str, dict[str, int]]
    pending_operations: int
    failed_operations: int
    operations_by_status: dict[str, int]
    pending_consolidation: int
    failed_consolidation: int
    last_consolidated_at: datetime | None
    last_memory_write_at: datetime | None


def count_by(rows: QuerySet, column: str) -> dict[str, int]:
    return dict(rows.order_by().values_list(column).annotate(Count("pk")))


def tag_counts(rows: QuerySet) -> Counter[str]:
    counts: Counter[str] = Counter()
    for tags, count in rows.order_by().values_list("tags").annotate(Count("pk")):
        counts.update(dict.fromkeys(tags, count))
    return counts


def stats_of(bank: Bank) -> Stats:
    memories, links = Memory.objects.filter(bank=bank), Link.objects.filter(bank=bank)
    nodes = count_by(memories.valid().filter(profile_of=None), "type")
    links_by_type = count_by(links, "source__type")
    operations = count_by(Operation.objects.filter(bank=bank), "status")
    return Stats(
        bank_id=bank.public_id,
        total_nodes=sum(nodes.values()),
        total_links=sum(links_by_type.values()),
        total_documents=Document.objects.filter(bank=bank, is_retired=False).count(),
        total_observations=nodes.get(Memory.Type.OBSERVATION, 0),
        nodes_by_fact_type=nodes,
        links_by_link_type=count_by(links, "kind"),
        links_by_fact_type=links_by_type,
        links_breakdown={name: count_by(links.filter(source__type=name), "kind") for name in links_by_type},
        pending_operations=sum(operations.get(status, 0) for status in Operation.UNFINISHED),
        failed_operations=operations.get(Operation.Status.FAILED, 0),
        operations_by_status=operations,
        pending_consolidation=lifecycle.unconsolidated(bank).count(),
        **memories.aggregate(
            failed_consolidation=Count("consolidation_failed_at"),
            last_consolidated_at=Max("consolidated_at"),
            last_memory_write_at=Max("updated_at"),
        ),
    )
