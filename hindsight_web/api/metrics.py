from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from rest_framework.request import Request
from rest_framework.views import APIView

from hindsight_web.metrics import registry


class Metrics(APIView):
    @extend_schema(responses={(200, "text/plain"): str})
    def get(self, request: Request) -> HttpResponse:
        """Get metrics, in Prometheus's format."""
        return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


site_urlpatterns = [path("metrics", Metrics.as_view())]
