from django.db import migrations

# Version 1 made a title of a document's first words, where it had no title, file name or opening heading.
BACKFILL = r"""
    UPDATE memory_document AS document SET title = ''
    WHERE title <> '' AND bank_id = coalesce(%(bank)s, bank_id) AND NOT EXISTS (
        SELECT FROM memory_part AS part
        JOIN memory_chunk AS chunk ON chunk.part_id = part.id AND chunk.start = 0
        WHERE part.document_id = document.id AND part.start = 0 AND NOT part.is_retired AND (
            concat(part.metadata ->> 'title', part.metadata ->> 'file_name') <> '' OR chunk.text ~ '^\W*?#{1,3} +.'
        )
    )
"""


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_initial")]
    backfill = BACKFILL

    operations = [migrations.RunSQL([(BACKFILL, {"bank": None})], migrations.RunSQL.noop)]
