from django.urls import include, path

from banks.api.views import BANK_API
from memory.api import (
    banks,
    chunks,
    consolidation,
    documents,
    entities,
    graph,
    memories,
    recall,
    refusals,
    retain,
    rulings,
)

# The first match wins, so a literal address stands before one with an id in the same place.
in_bank = [
    path("/stats", banks.BankStats.as_view()),
    path("/stats/memories-timeseries", banks.MemoryTimeseries.as_view()),
    path("/documents/<path:document_id>/chunks", chunks.Chunks.as_view()),
    path("/reprocess", documents.ReprocessBank.as_view()),
    path("/consolidate", consolidation.Consolidate.as_view()),
    path("/consolidation/recover", consolidation.Recover.as_view()),
    path("/observations", consolidation.Observations.as_view()),
    path("/observations/scopes", consolidation.Scopes.as_view()),
    path("/memories/<memory_id>/observations", consolidation.ObservationsOfFact.as_view()),
    path("/documents/<path:document_id>/reprocess", documents.Reprocess.as_view()),
    path("/documents/<path:document_id>/history", documents.History.as_view()),
    path("/documents", documents.Documents.as_view()),
    path("/documents/<path:document_id>", documents.DocumentDetail.as_view()),
    path("/entities", entities.Entities.as_view()),
    path("/entities/graph", entities.EntityGraph.as_view()),
    path("/entities/<entity_id>", entities.EntityDetail.as_view()),
    path("/entities/<entity_id>/regenerate", entities.EntityRegeneration.as_view()),
    path("/entities/<entity_id>/merge", entities.EntityMerge.as_view()),
    path("/entities/<entity_id>/split", entities.EntitySplit.as_view()),
    path("/graph", graph.Graph.as_view()),
    path("/memories/recall", recall.Recall.as_view()),
    path("/memories/dry-run-extract", retain.DryRunExtract.as_view()),
    path("/memories/list", memories.Memories.as_view()),
    path("/memories/<memory_id>", memories.MemoryDetail.as_view()),
    path("/memories/<memory_id>/history", memories.MemoryHistory.as_view()),
    path("/memories", retain.Retain.as_view()),
    path("/files/retain", retain.RetainFiles.as_view()),
    path("/refused-texts", refusals.RefusedTexts.as_view()),
    path("/refused-texts/<refused_id>", refusals.RefusedTextDetail.as_view()),
    path("/rulings", rulings.Rulings.as_view()),
    path("/rulings/<ruling_id>/undo", rulings.UndoRuling.as_view()),
    path("/memories/<memory_id>/conflicts", rulings.Conflicts.as_view()),
    path("/conflicts/<conflict_id>/settle", rulings.SettleConflict.as_view()),
    path("/conflicts/<conflict_id>/undo", rulings.ReopenConflict.as_view()),
]
urlpatterns = [
    path(BANK_API, include(in_bank)),
    path("v1/default/banks", banks.Banks.as_view()),
    path("v1/default/chunks/<uuid:chunk_id>", chunks.ChunkDetail.as_view()),
]
