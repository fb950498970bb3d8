from django.db import migrations
from django.db.migrations.state import StateApps

from memory.retain.titles import clear_excerpt_titles


def clear(apps: StateApps, schema_editor: object) -> None:
    clear_excerpt_titles(apps.get_model("memory", "Document").objects.all())


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_initial")]

    operations = [migrations.RunPython(clear, migrations.RunPython.noop)]
