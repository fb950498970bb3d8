from django.db import migrations, models

BACKFILL = """
    UPDATE memory_memory SET reasons = substr(text, strpos(text, ' Reasons: ') + length(' Reasons: '))
    WHERE type = 'opinion' AND strpos(text, ' Reasons: ') > 0 AND bank_id = coalesce(%(bank)s, bank_id)
"""


class Migration(migrations.Migration):
    dependencies = [("memory", "0004_overruled_facts")]
    backfill = BACKFILL

    operations = [
        migrations.AddField(
            model_name="memory",
            name="reasons",
            field=models.TextField(
                blank=True, default="", db_default="", help_text="The end of an opinion's text."
            ),
        ),
        migrations.AlterField(
            model_name="memory",
            name="layout",
            field=models.JSONField(
                default=dict, help_text="How the source set it out; see memory.text.layout."
            ),
        ),
        migrations.RunSQL([(BACKFILL, {"bank": None})], migrations.RunSQL.noop),
    ]
