from importlib import import_module

from django.apps import AppConfig

HANDLERS = (
    "banks.webhooks.sending",
    "hindsight_web.console.accounts",
    "hindsight_web.events",
    "hindsight_web.transfer.jobs",
)


class HindsightWebConfig(AppConfig):
    name = "hindsight_web"

    def ready(self) -> None:
        import_module("hindsight_web.celery")  # so that tasks go to our broker, from any process
        for handlers in HANDLERS:
            import_module(handlers)
