from importlib import import_module

from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        for handlers in ("knowledge.reflect", "knowledge.refresh", "knowledge.upkeep"):
            import_module(handlers)
