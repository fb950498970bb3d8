import json
from functools import cache

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from drf_spectacular.generators import SchemaGenerator

from banks.access.actors import Rank
from banks.access.rules import allow
from hindsight_web.middleware import CONTENT_POLICY


@cache
def _document() -> str:
    return json.dumps(SchemaGenerator().get_schema(public=True))


@allow(Rank.OUTSIDER, "GET", unguarded=True)
def openapi(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_document(), content_type="application/json")


@allow(Rank.OUTSIDER, "GET", unguarded=True)
def reference(request: HttpRequest) -> HttpResponse:
    # Swagger UI's style sheet carries its icons as data: addresses.
    headers = {"Content-Security-Policy": f"{CONTENT_POLICY}; img-src 'self' data:"}
    return HttpResponse(render_to_string("reference.html"), headers=headers)
