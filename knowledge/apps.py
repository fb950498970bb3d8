from importlib import import_module

from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        for handlers in ("knowledge.reflect", "knowledge.refresh.job", "knowledge.refresh.upkeep"):
            import_module(handlers)
