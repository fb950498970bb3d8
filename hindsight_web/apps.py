from importlib import import_module

from django.apps import AppConfig


class HindsightWebConfig(AppConfig):
    name = "hindsight_web"

    def ready(self) -> None:
        import_module("hindsight_web.celery")  # so that tasks go to our broker, from any process
        import_module("hindsight_web.console.accounts")  # for its sweepers
