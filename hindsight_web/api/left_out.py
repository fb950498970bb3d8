"""Routes of the Hindsight API that mean nothing here. Each answers with the reason."""

from typing import NoReturn

from django.http import HttpRequest
from django.views.decorators.csrf import csrf_exempt

from banks.access.actors import Rank
from banks.access.rules import allow
from banks.errors import NotFound

NO_ALIASES = "A bank has one id, because keys and members are granted by it. Its `name` can be changed."
REASONS = {
    "/aliases": NO_ALIASES,
    "/aliases/<alias>": NO_ALIASES,
    "/attachments/<attachment_id>": "Only text is kept: a file becomes a document, and images are refused.",
    "/prompts/preview": "Prompts are not configurable. Try a setting with /memories/dry-run-extract.",
    "/consolidation-strategies/preview": "Consolidation has no strategies. Use observation_scopes.",
}


@allow(Rank.READ_KEY, "GET")
@allow(Rank.CURATOR, "POST", "PATCH", "DELETE")
@csrf_exempt
def left_out(request: HttpRequest, reason: str, **_: str) -> NoReturn:
    raise NotFound(f"hindsight-web does not serve this route. {reason}")
