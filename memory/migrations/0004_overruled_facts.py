from django.db import migrations, models

BACKFILL = """
    UPDATE memory_memory AS fact SET is_overruled = true
    FROM memory_evidence AS evidence
    JOIN memory_memory AS belief ON belief.id = evidence.belief_id AND belief.type = 'observation'
    JOIN memory_ruling AS ruling ON ruling.memory_id = belief.id AND ruling.undone_at IS NULL
    WHERE evidence.fact_id = fact.id AND evidence.supports AND fact.bank_id = coalesce(%(bank)s, fact.bank_id)
        AND (ruling.kind = 'invalidate' OR ruling.kind = 'edit' AND fact.text <> belief.text)
"""


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0001_initial"),
        ("memory", "0003_clear_excerpt_titles"),
    ]
    backfill = BACKFILL

    operations = [
        migrations.RemoveIndex(
            model_name="memory",
            name="memory_mentioned",
        ),
        migrations.AddField(
            model_name="memory",
            name="is_overruled",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="A person corrected or rejected an observation of it.",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["bank", "mentioned_at", "id"], name="memory_mentioned"),
        ),
        migrations.RunSQL([(BACKFILL, {"bank": None})], migrations.RunSQL.noop),
    ]
