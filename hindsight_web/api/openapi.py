import json
from functools import cache

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import path
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

from hindsight_web.middleware import CONTENT_POLICY


@cache
def _document() -> str:
    return json.dumps(SchemaGenerator().get_schema(public=True))


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    # Swagger UI's style sheet carries its icons as data: addresses.
    headers = {"Content-Security-Policy": f"{CONTENT_POLICY}; img-src 'self' data:"}
    return HttpResponse(render_to_string("reference.html"), headers=headers)


site_urlpatterns = [path("openapi.json", openapi, name="openapi"), path("docs", reference, name="reference")]
