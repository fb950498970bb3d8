"""What the replies about mental models and pages share: blocks, and conditional requests."""

import re
from hashlib import sha256
from typing import TypeVar

from django.utils.http import parse_etags
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.errors import Refusal
from knowledge.models import MentalModel, Revision
from knowledge.pages.mental_models import RevisionedInput
from knowledge.pages.revisions import cited_blocks
from memory.queries.citing import Quote, quote_of

Changes = TypeVar("Changes", bound=RevisionedInput)


class BlockReply(BaseModel):
    id: str
    text: str
    pinned: bool
    author: str | None
    evidence: list[Quote]


def describe_blocks(revision: Revision | None) -> list[BlockReply]:
    return [
        BlockReply(
            id=block.public_id,
            text=block.text,
            pinned=block.is_pinned,
            author=block.author or None,
            evidence=[quote_of(fact) for fact in block.facts()],
        )
        for block in cited_blocks(revision)
    ]


def etag_response(request: Request, model: MentalModel, reply: BaseModel) -> Response:
    """Respond with an ETag. It names the revision, for If-Match, and the whole reply, for If-None-Match."""
    tag = f'"{model.revision_number}-{sha256(reply.model_dump_json().encode()).hexdigest()[:16]}"'
    held = {etag.removeprefix("W/") for etag in parse_etags(request.headers.get("If-None-Match", ""))}
    if request.method == "GET" and held & {tag, "*"}:
        return Response(status=304, headers={"ETag": tag})
    return Response(reply, headers={"ETag": tag})


def with_if_match(request: Request, changes: Changes) -> Changes:
    """Set the changes' `base_revision` from the header If-Match, and return them."""
    wanted = request.headers.get("If-Match", "*").strip()
    if wanted != "*":
        found = re.fullmatch(r'(?:W/)?"?(\d{1,9})(?:-\w+)?"?', wanted)
        if found is None:
            raise Refusal("If-Match takes one ETag that this server gave, or the number of a revision.")
        changes.base_revision = int(found[1])
    return changes
