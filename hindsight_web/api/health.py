"""Whether this process lives, whether it can do its work, and what it is."""

import time

import redis
from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.http import require_safe

from hindsight_web import __version__
from memory import inference

API_VERSION = "1.1.0"  # of the Hindsight API that we speak
STARTED = time.monotonic()
FEATURES = {
    "observations": True,
    "worker": True,
    "store_document_text": True,
    "file_upload_api": True,
    "bank_llm_health": True,
    "llm_trace": True,
    "bank_config_api": True,
    "mcp": True,
    "document_export_api": False,
    "document_import_api": False,
    "audit_log": True,
}


def database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return False
    return True


def broker_answers() -> bool:
    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=2) as broker:
            return bool(broker.ping())
    except redis.RedisError:
        return False


@require_safe
def health(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "healthy"})


@require_safe
def live(request: HttpRequest) -> JsonResponse:
    uptime = round(time.monotonic() - STARTED, 1)
    return JsonResponse({"status": "alive", "version": __version__, "uptime_seconds": uptime})


@require_safe
def ready(request: HttpRequest) -> JsonResponse:
    database, broker, models = database_answers(), broker_answers(), inference.warm.is_set()
    healthy = database and broker and models
    report = {
        "status": "healthy" if healthy else "unhealthy",
        "database": "connected" if database else "unreachable",
        "broker": "connected" if broker else "unreachable",
        "models": "loaded" if models else "loading",
    }
    response = JsonResponse(report, status=200 if healthy else 503)
    response._has_been_logged = True  # type: ignore[attr-defined]  # a probe's 503 is an answer, not an error
    return response


@require_safe
def version(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"api_version": API_VERSION, "version": __version__, "features": FEATURES})


site_urlpatterns = [
    path("health", health),
    path("health/live", live),
    path("health/ready", ready),
    path("version", version),
]
