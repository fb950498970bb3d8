from django.db import migrations, models

SOURCE_ERASED = "This pinned block is hidden, since a source of it was erased. Accept to erase it too."
BACKFILL = """
    UPDATE knowledge_review SET cause = 'source_erased'
    WHERE kind = 'flag' AND author = '' AND bank_id = coalesce(%(bank)s, bank_id)
"""


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0001_initial")]
    backfill = BACKFILL

    operations = [
        migrations.AddField(
            model_name="review",
            name="cause",
            field=models.TextField(blank=True, choices=[("source_erased", SOURCE_ERASED)], default=""),
        ),
        migrations.RunSQL([(BACKFILL, {"bank": None})], migrations.RunSQL.noop),
    ]
