from django.db import migrations

from memory.retain.titles import clear_excerpt_titles


def clear(apps, schema_editor):
    clear_excerpt_titles(apps.get_model("memory", "Document").objects.all())


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_initial")]

    operations = [migrations.RunPython(clear, migrations.RunPython.noop)]
