from importlib import import_module

from django.apps import AppConfig


class HindsightWebConfig(AppConfig):
    name = "hindsight_web"

    def ready(self) -> None:
        import_module("hindsight_web.celery")  # so that tasks go to our broker, from any process
        for handlers in ("hindsight_web.console.accounts", "hindsight_web.transfer.jobs", "memory.leftovers"):
            import_module(handlers)
        for handlers in ("hindsight_web.events", "banks.webhooks.sending"):
            import_module(handlers)
