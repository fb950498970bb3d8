"""Whether this process lives, whether it can do its work, and what it is."""

import time
from typing import Literal

from django.conf import settings
from django.db import DatabaseError, connection
from pydantic import BaseModel
from rest_framework.response import Response

from banks.access.actors import Rank
from banks.api.views import ApiView, endpoint
from hindsight_web import __version__, disk
from hindsight_web.broker import why_unreachable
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
    "document_export_api": True,
    "document_import_api": True,
    "audit_log": True,
}


class Healthy(BaseModel):
    status: Literal["healthy"] = "healthy"


class Liveness(BaseModel):
    status: Literal["alive"] = "alive"
    version: str
    uptime_seconds: float


class Readiness(BaseModel):
    status: Literal["healthy", "unhealthy"]
    database: Literal["connected", "unreachable"]
    broker: Literal["connected", "unreachable"]
    models: Literal["loaded", "loading"]
    disk: Literal["ok", "full"]


class VersionReply(BaseModel):
    api_version: str
    version: str
    features: dict[str, bool]


def database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return False
    return True


def broker_answers() -> bool:
    return not why_unreachable(settings.REDIS_URL)


class Health(ApiView):
    @endpoint(Rank.OUTSIDER, unguarded=True, threads="probes")
    def get(self) -> Healthy:
        """Check that the server answers."""
        return Healthy()


class Live(ApiView):
    @endpoint(Rank.OUTSIDER, unguarded=True, threads="probes")
    def get(self) -> Liveness:
        """Check that this process lives, and for how long it has."""
        return Liveness(version=__version__, uptime_seconds=round(time.monotonic() - STARTED, 1))


class Ready(ApiView):
    @endpoint(Rank.OUTSIDER, unguarded=True, threads="probes", replies={200: Readiness, 503: Readiness})
    def get(self) -> Response:
        """Check that the database, the broker and the models are ready, and that no disk is full."""
        database, broker, models = database_answers(), broker_answers(), inference.warm.is_set()
        has_room = disk.folders_have_room() and (not database or disk.database_has_room())
        healthy = database and broker and models and has_room
        report = Readiness(
            status="healthy" if healthy else "unhealthy",
            database="connected" if database else "unreachable",
            broker="connected" if broker else "unreachable",
            models="loaded" if models else "loading",
            disk="ok" if has_room else "full",
        )
        response = Response(report, status=200 if healthy else 503)
        response._has_been_logged = True  # type: ignore[attr-defined]  # a probe's 503 is an answer, not an error
        return response


class Version(ApiView):
    @endpoint(Rank.OUTSIDER, unguarded=True)
    def get(self) -> VersionReply:
        """Get the API's version, the server's, and its features."""
        return VersionReply(api_version=API_VERSION, version=__version__, features=FEATURES)
