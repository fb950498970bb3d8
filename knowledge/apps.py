"""What this app does in the background, and in answer to signals."""

from django.apps import AppConfig
from django.db.models.signals import post_delete, post_save


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        from banks import operations
        from knowledge.erasure.questions import redact_questions
        from knowledge.erasure.redaction import redact
        from knowledge.opinions import weighing
        from knowledge.reflect import canonical
        from knowledge.refresh import job, model_checks
        from memory.lifecycle.signals import erasing_memories, memories_changed

        operations.register(job.KIND, job.refresh)
        operations.register(model_checks.KIND, model_checks.check_models)
        operations.register(canonical.KIND, canonical.check_directive)
        operations.register(weighing.KIND, weighing.weigh_opinions)
        operations.on_sweep(model_checks.queue_due_refreshes)
        memories_changed.connect(model_checks.on_memories_changed)
        memories_changed.connect(weighing.queue_weighing)
        post_save.connect(model_checks.on_guidance_saved, "banks.Bank")
        post_save.connect(model_checks.on_guidance_saved, "banks.Directive")
        post_delete.connect(model_checks.on_guidance_saved, "banks.Directive")
        erasing_memories.connect(redact)
        erasing_memories.connect(redact_questions)
        erasing_memories.connect(weighing.mark_for_recount)
