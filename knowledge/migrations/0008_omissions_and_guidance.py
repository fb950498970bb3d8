from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0007_excerpts"),
    ]

    operations = [
        migrations.AddField(
            model_name="mentalmodel",
            name="guidance_digest",
            field=models.TextField(
                blank=True, db_default="", default="", help_text="See knowledge.refresh.guidance."
            ),
        ),
        migrations.AddField(
            model_name="mentalmodel",
            name="omission",
            field=models.TextField(
                blank=True,
                choices=[
                    ("statements", "The LLM could not work in all that bears on its question."),
                    ("opening", "It lacks its opening answer: the LLM wrote none that passed the checks."),
                ],
                db_default="",
                default="",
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
                    ("guidance_changed", "A directive, the bank's language or its shape has changed."),
                ],
            ),
        ),
    ]
