from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from banks.access.actors import Rank
from banks.access.rules import allow
from banks.api.parsing import check_length


@allow(Rank.PUBLIC, "POST", read_only=True, tagged_keys=True)
@csrf_exempt  # the gate checks a caller who has a session
def serve(request: HttpRequest, bank_id: str) -> HttpResponse:
    """Answer an MCP request. Each tool has its own `access`, and is audited if it changes something."""
    from hindsight_web.mcp.server import answer  # the SDK would slow every start

    check_length(request)
    return answer(request, bank_id)
