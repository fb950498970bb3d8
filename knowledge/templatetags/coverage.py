"""What the screens on documents show of the wiki, which their own views know nothing of."""

from collections.abc import Iterable
from dataclasses import dataclass

from django import template

from banks.models import Bank
from knowledge.pages import coverage
from memory.models import Document

register = template.Library()
register.simple_tag(coverage.share_of_bank)


@dataclass(frozen=True)
class DocumentCoverage:
    share: coverage.Share | None
    gaps: list[coverage.Gap]
    uncovered: set[int]  # the keys of facts


@register.simple_tag
def coverage_of(document: Document) -> DocumentCoverage:
    gaps = coverage.gaps_in(document)
    share = coverage.shares_of(document.bank, [document]).get(document.pk)
    return DocumentCoverage(share, gaps, {fact.pk for gap in gaps for fact in gap.facts})


@register.simple_tag
def shares_of(bank: Bank, documents: Iterable[Document]) -> dict[int, coverage.Share]:
    return coverage.shares_of(bank, list(documents))


@register.filter
def share_for(shares: dict[int, coverage.Share], document: Document) -> coverage.Share | None:
    return shares.get(document.pk)
