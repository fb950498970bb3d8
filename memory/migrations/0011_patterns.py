from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0010_refused_texts")]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="is_pattern",
            field=models.BooleanField(
                db_default=False, default=False, help_text="An observation that generalises from its facts."
            ),
        ),
        migrations.AddField(
            model_name="memory",
            name="source_digest",
            field=models.TextField(
                blank=True, db_default="", default="", help_text="Of what an LLM was given to word a profile."
            ),
        ),
    ]
