from datetime import datetime
from uuid import UUID

from pydantic import BaseModel

from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import BankView, Gone, Listing, endpoint
from memory.models import RefusedText
from memory.support import refusals


class RefusedTextReply(BaseModel):
    id: UUID
    task: str
    subject: str
    text: str
    reason: str
    sources: list[str]
    document_ids: list[str]
    created_at: datetime


class RefusedTextList(Listing):
    items: list[RefusedTextReply]


def _describe(row: RefusedText) -> RefusedTextReply:
    documents = [origin.document.public_id for origin in row.origins.all()]
    return RefusedTextReply(**vars(row) | {"id": row.public_id, "document_ids": documents})


class RefusedTexts(BankView):
    @endpoint(Rank.CURATOR)
    def get(self, query: Paging) -> RefusedTextList:
        """List what the LLM wrote that was not kept, and what its provider stopped, newest first."""
        rows = refusals.refusals_of(self.bank)
        return RefusedTextList(items=list(map(_describe, query.page(rows))), **query.counts(rows))


class RefusedTextDetail(BankView):
    @endpoint(Rank.CURATOR)
    def delete(self, refused_id: str) -> Gone:
        """Dismiss a refused text."""
        refusals.dismiss_refusal(self.bank, refused_id)
        return Gone()
