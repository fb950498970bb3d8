from django.http import HttpResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from banks.access.actors import Rank
from banks.api.views import ApiView, endpoint
from hindsight_web.metrics import registry


class Metrics(ApiView):
    @endpoint(Rank.READ_KEY, replies={(200, "text/plain"): str})
    def get(self) -> HttpResponse:
        """Get metrics, in Prometheus's format."""
        return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)
