from django.db import migrations, models

# Only the server's own clock gives a timestamp with a fraction of a second.
BACKFILL = r"""
    UPDATE memory_part AS part SET is_undated = true
    FROM memory_document AS document
    WHERE document.id = part.document_id AND part.bank_id = coalesce(%(bank)s, part.bank_id)
        AND part.timestamp <> date_trunc('second', part.timestamp)
        AND (part.metadata ? 'file_name'
            OR document.public_id ~* '\.(md|markdown|txt|pdf|docx|pptx|xlsx|html?|[ct]sv|json)$' AND part.start = 0)
"""


class Migration(migrations.Migration):
    dependencies = [("memory", "0006_unsure_conflicts")]
    backfill = BACKFILL

    operations = [
        migrations.AddField(
            model_name="part",
            name="is_undated",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="A file that states no date: its timestamp is its upload.",
            ),
        ),
        migrations.RunSQL([(BACKFILL, {"bank": None})], migrations.RunSQL.noop),
    ]
