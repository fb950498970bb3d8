"""What a curator keeps off a page."""

from pydantic import BaseModel

from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import BankView, Gone, Listing, endpoint
from knowledge.pages.exclusions import list_exclusions, remove_exclusions
from knowledge.pages.mental_models import find_model
from memory.queries.citing import Quote, quote_of


class ExclusionReply(BaseModel):
    id: str
    text: str
    evidence: list[Quote]  # none for a heading


class ExclusionList(Listing):
    items: list[ExclusionReply]


class Exclusions(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, model_id: str, query: Paging) -> ExclusionList:
        """List the statements and headings that are kept off a mental model, newest first."""
        found = list_exclusions(find_model(self.bank, model_id))
        items = [
            ExclusionReply(
                id=exclusion.id,
                text=exclusion.text,
                evidence=[quote_of(exclusion.fact)] if exclusion.fact else [],
            )
            for exclusion in query.page(found)
        ]
        return ExclusionList(items=items, **query.counts(found))

    @endpoint(Rank.CURATOR)
    def delete(self, model_id: str) -> Gone:
        """Let back all that is kept off, and queue a refresh."""
        remove_exclusions(self.bank, model_id, None)
        return Gone()


class ExclusionDetail(BankView):
    @endpoint(Rank.CURATOR)
    def delete(self, model_id: str, exclusion_id: str) -> Gone:
        """Let back one statement or heading, and queue a refresh."""
        remove_exclusions(self.bank, model_id, exclusion_id)
        return Gone()
