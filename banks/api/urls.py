from django.urls import include, path

from banks.api import audit, banks, config, directives, llm, operations, webhooks
from banks.api.views import BANK_API

# The first match wins, so a literal address stands before one with an id in the same place.
in_bank = [
    path("/audit-logs", audit.AuditLog.as_view()),
    path("/audit-logs/stats", audit.AuditStats.as_view()),
    path("/audit-logs/<log_id>", audit.AuditDetail.as_view()),
    path("", banks.BankDetail.as_view()),
    path("/profile", banks.Profile.as_view()),
    path("/background", banks.Background.as_view()),
    path("/config", config.BankConfig.as_view()),
    path("/directives", directives.Directives.as_view()),
    path("/directives/<directive_id>", directives.DirectiveDetail.as_view()),
    path("/health/llm", llm.Health.as_view()),
    path("/llm-requests", llm.Calls.as_view()),
    path("/llm-requests/stats", llm.CallStats.as_view()),
    path("/operations", operations.Operations.as_view()),
    path("/operations/<operation_id>", operations.OperationDetail.as_view()),
    path("/operations/<operation_id>/retry", operations.OperationRetry.as_view()),
    path("/operations/<operation_id>/delete", operations.OperationDeletion.as_view()),
    path("/webhooks", webhooks.Webhooks.as_view()),
    path("/webhooks/<webhook_id>", webhooks.WebhookDetail.as_view()),
    path("/webhooks/<webhook_id>/deliveries", webhooks.Deliveries.as_view()),
]
urlpatterns = [path(BANK_API, include(in_bank))]
