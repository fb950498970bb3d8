from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from banks.api.parsing import check_length


@csrf_exempt  # the gate checks a caller who has a session
@require_POST
def serve(request: HttpRequest, bank_id: str) -> HttpResponse:
    from hindsight_web.mcp.server import answer  # the SDK would slow every start

    check_length(request)
    return answer(request, bank_id)


site_urlpatterns = [path("mcp/<bank_id>", serve, name="mcp")]
