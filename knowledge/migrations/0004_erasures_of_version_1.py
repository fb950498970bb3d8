from django.db import migrations

BACKFILL = """
    -- A pinned block whose source was erased waits hidden. Its source's tags are lost, so it is as private as
    -- its page, and on an untagged page passes no filter by tags.
    UPDATE knowledge_block AS block
    SET is_hidden = review.outcome = '', erased_tags = jsonb_build_array(
        CASE WHEN model.tags = '{}' THEN ARRAY['(unknown)'] ELSE model.tags END
    )
    FROM knowledge_revision AS revision
    JOIN knowledge_mentalmodel AS model ON model.id = revision.model_id
    JOIN (
        SELECT model_id, block_id, min(outcome) AS outcome FROM knowledge_review
        WHERE cause = 'source_erased' GROUP BY model_id, block_id
    ) AS review ON review.model_id = model.id
    WHERE revision.id = block.revision_id AND block.public_id = review.block_id
        AND block.bank_id = coalesce(%(bank)s, block.bank_id);

    -- A suggested page is known by its question. It, and a folder named after a document, rest on what it cites.
    INSERT INTO knowledge_namesource (bank_id, node_id, fact_id)
    SELECT DISTINCT named.bank_id, named.id, citation.fact_id
    FROM knowledge_node AS page
    JOIN knowledge_mentalmodel AS model ON model.id = page.model_id
    JOIN knowledge_node AS named ON named.id IN (page.id, page.parent_id)
    JOIN knowledge_block AS block ON block.revision_id = model.revision_id
    JOIN knowledge_citation AS citation ON citation.block_id = block.id
    JOIN memory_memory AS fact ON fact.id = citation.fact_id
    WHERE model.question = 'What do we know about ' || page.name || '?'
        AND (named.id = page.id OR strpos(lower(fact.layout -> 'headings' ->> 0), lower(named.name)) > 0)
        AND page.bank_id = coalesce(%(bank)s, page.bank_id)
"""
FORGET_ERASED_IDS = """
    UPDATE banks_auditentry AS entry SET target = target || '{"document_id": "(erased)"}'
    WHERE target ->> 'document_id' IS NOT NULL AND NOT EXISTS (
        SELECT FROM memory_document WHERE bank_id = entry.bank_id AND public_id = target ->> 'document_id'
    )
"""


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0003_hidden_blocks_and_name_sources"), ("memory", "0004_overruled_facts")]
    backfill = BACKFILL

    operations = [
        migrations.RunSQL([(BACKFILL, {"bank": None})], migrations.RunSQL.noop),
        migrations.RunSQL(FORGET_ERASED_IDS, migrations.RunSQL.noop),
    ]
