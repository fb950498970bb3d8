"""What this app does in the background, and in answer to signals."""

from django.apps import AppConfig


class MemoryConfig(AppConfig):
    name = "memory"

    def ready(self) -> None:
        from banks import operations
        from memory import lifecycle
        from memory.consolidation.job import consolidate
        from memory.lifecycle import follow_up
        from memory.retain import job, rereading, uploads

        operations.register(job.KIND, job.extract_waiting_chunks)
        operations.register(uploads.KIND, uploads.read_upload)
        operations.register(rereading.KIND, rereading.read_again)
        operations.register(lifecycle.CONSOLIDATION, consolidate)
        operations.register(follow_up.KIND, follow_up.follow_up)
        operations.operation_stopped.connect(follow_up.queue_follow_up)
