"""Make a page of what no page covers in a document."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from banks.access.actors import Rank
from banks.console.actions import action
from banks.errors import Refusal
from banks.models import Bank
from knowledge.pages.coverage import covered_sections, gaps_in, shares_of
from knowledge.suggestions.suggesting import create_document_page
from memory.models import Document


@action(Rank.CURATOR)
def cover(request: HttpRequest, bank: Bank, key: int) -> HttpResponse:
    """Of every gap, or of the one that holds the fact `section`."""
    document = get_object_or_404(Document, bank=bank, pk=key)
    gaps, chosen = gaps_in(document), request.POST.get("section")
    if chosen:
        gaps = [gap for gap in gaps if any(str(fact.public_id) == chosen for fact in gap.facts)]
    if not gaps:
        raise Refusal("A page already covers this.")
    is_whole = not chosen and not shares_of(bank, [document])[document.pk].covered
    sections = [] if is_whole else [gap.headings for gap in gaps]
    page, _ = create_document_page(bank, document, sections, left_out=covered_sections(document))
    return redirect("page", bank.public_id, page.public_id)
