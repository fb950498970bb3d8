from django.contrib.postgres.fields import ArrayField
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0014_strategies")]

    operations = [
        migrations.AddField(
            model_name="document",
            name="former_ids",
            field=ArrayField(models.TextField(), db_default=[], default=list, size=None),
        ),
    ]
