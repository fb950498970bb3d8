from django.urls import include, path

from banks.console import activity, llm, settings, webhooks
from banks.console.views import BANK_CONSOLE

in_bank = [
    path("activity", activity.activity, name="activity"),
    path("settings", settings.character, name="settings"),
    path("settings/extraction", settings.extraction, name="extraction"),
    path("settings/llm", llm.llm, name="llm"),
    path("settings/directives", settings.directive_list, name="directives"),
    path("settings/directives/<directive_id>", settings.directive_list, name="directive"),
    path("settings/directives/<directive_id>/delete", settings.delete_directive, name="delete-directive"),
    path("settings/webhooks", webhooks.webhook_list, name="webhooks"),
    path("settings/webhooks/<webhook_id>", webhooks.webhook_detail, name="webhook"),
    path("settings/webhooks/<webhook_id>/test", webhooks.send_test, name="test-webhook"),
    path("settings/webhooks/<webhook_id>/delete", webhooks.delete_webhook, name="delete-webhook"),
    path(
        "settings/webhooks/<webhook_id>/deliveries/<uuid:delivery_id>", webhooks.send_again, name="send-again"
    ),
]
urlpatterns = [path(BANK_CONSOLE, include(in_bank))]
