from django.urls import include, path

from banks.console.views import BANK_CONSOLE
from memory.console import documents, entities, memories, reading, recall, refusals, uploads

in_bank = [
    path("documents", documents.documents, name="documents"),
    path("documents/upload", uploads.upload, name="upload"),
    path("documents/upload-folder", uploads.upload_folder, name="upload-folder"),
    path("documents/uploads/<operation_id>", uploads.outcomes, name="upload-outcomes"),
    path("documents/uploads/<operation_id>/prune", uploads.prune, name="prune"),
    path("entities", entities.entity_list, name="entities"),
    path("entities/<entity_id>", entities.entity, name="entity"),
    path("entities/<entity_id>/rename", entities.rename, name="rename-entity"),
    path("entities/<entity_id>/merge", entities.merge, name="merge-entity"),
    path("entities/<entity_id>/split", entities.split, name="split-entity"),
    path("memories", memories.memory_list, name="memories"),
    path("memories/<memory_id>", memories.memory, name="memory"),
    path("memories/<memory_id>/rule", memories.rule, name="rule"),
    path("rulings/<ruling_id>/undo", memories.undo, name="undo"),
    path("conflicts/<conflict_id>/reopen", memories.reopen, name="reopen-conflict"),
    path("documents/<int:key>", reading.document, name="document"),
    path("documents/<int:key>/reprocess", reading.reprocess, name="reprocess"),
    path("refused", refusals.refused_texts, name="refused"),
    path("refused/dismiss", refusals.dismiss_all, name="dismiss-all-refused"),
    path("refused/<refused_id>/dismiss", refusals.dismiss, name="dismiss-refused"),
    path("recall", recall.try_recall, name="recall"),
]
urlpatterns = [path(BANK_CONSOLE, include(in_bank))]
