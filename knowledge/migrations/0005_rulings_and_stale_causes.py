import django.db.models.deletion
from django.db import migrations, models

BACKFILL = """
    UPDATE knowledge_mentalmodel AS model SET
        stale_cause = CASE stale_cause
            WHEN 'Evidence that it cites has changed.' THEN 'evidence_changed'
            WHEN 'Evidence that it cited was erased.' THEN 'evidence_erased'
            WHEN 'New knowledge bears on its question.' THEN 'new_knowledge'
            ELSE stale_cause
        END,
        is_written = is_written OR (
            NOT EXISTS (SELECT FROM knowledge_node WHERE model_id = model.id)
            AND EXISTS (SELECT FROM knowledge_block WHERE revision_id = model.revision_id AND is_pinned AND author <> '')
        )
    WHERE bank_id = coalesce(%(bank)s, bank_id)
"""


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0004_erasures_of_version_1")]
    backfill = BACKFILL

    operations = [
        migrations.AddField(
            model_name="review",
            name="ruling",
            field=models.ForeignKey(
                help_text="On `fact`.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="memory.ruling",
            ),
        ),
        migrations.AlterField(
            model_name="mentalmodel",
            name="stale_cause",
            field=models.TextField(
                blank=True,
                choices=[
                    ("unbuilt", "It has not been built for its present question and scope."),
                    ("evidence_changed", "Evidence that it cites has changed."),
                    ("evidence_erased", "Evidence that it cited was erased."),
                    ("new_knowledge", "New knowledge bears on its question."),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="review",
            name="cause",
            field=models.TextField(
                blank=True,
                choices=[
                    (
                        "source_erased",
                        "This pinned block is hidden, since a source of it was erased. Accept to erase it too.",
                    ),
                    ("corrected", "A curator corrected a memory that this block rests on."),
                    ("rejected", "A curator rejected a memory that this block rests on."),
                ],
                default="",
            ),
        ),
        migrations.RunSQL([(BACKFILL, {"bank": None})], migrations.RunSQL.noop),
    ]
