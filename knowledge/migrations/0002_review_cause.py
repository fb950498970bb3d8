from django.db import migrations, models

SOURCE_ERASED = "This pinned block is hidden, since a source of it was erased. Accept to erase it too."


def set_causes(apps, schema_editor):
    flags = apps.get_model("knowledge", "Review").objects.filter(kind="flag", author="")
    flags.update(cause="source_erased")


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="review",
            name="cause",
            field=models.TextField(blank=True, choices=[("source_erased", SOURCE_ERASED)], default=""),
        ),
        migrations.RunPython(set_causes, migrations.RunPython.noop),
    ]
