from importlib import import_module

from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "memory"

    def ready(self) -> None:
        for handlers in ("memory.retain.uploads", "memory.consolidation.job", "memory.lifecycle.follow_up"):
            import_module(handlers)
