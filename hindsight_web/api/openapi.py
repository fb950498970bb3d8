import json
from functools import cache

from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator


@cache
def _document() -> str:
    return json.dumps(SchemaGenerator().get_schema(public=True))


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


site_urlpatterns = [path("openapi.json", openapi)]
