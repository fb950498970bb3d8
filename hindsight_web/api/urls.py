from django.urls import include, path

from banks.api.views import BANK_API
from hindsight_web.api import health, left_out, mcp, metrics, openapi, transfer

in_bank = [
    *(path(route, left_out.left_out, {"reason": reason}) for route, reason in left_out.REASONS.items()),
    path("/transfer/export", transfer.BankExport.as_view()),
    path("/transfer/import", transfer.BankImport.as_view()),
    path("/clone", transfer.BankClone.as_view()),
    path("/document-transfer/export", transfer.DocumentExport.as_view()),
    path("/document-transfer", transfer.DocumentImport.as_view()),
]
urlpatterns = [
    path(BANK_API, include(in_bank)),
    path("health", health.Health.as_view()),
    path("health/live", health.Live.as_view()),
    path("health/ready", health.Ready.as_view()),
    path("version", health.Version.as_view()),
    path("mcp/<bank_id>", mcp.serve, name="mcp"),
    path("metrics", metrics.Metrics.as_view()),
    path("openapi.json", openapi.openapi, name="openapi"),
    path("docs", openapi.reference, name="reference"),
    path("v1/default/files/download/<key>", transfer.Download.as_view()),
]
