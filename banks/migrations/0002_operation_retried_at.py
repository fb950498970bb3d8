from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("banks", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="operation",
            name="retried_at",
            field=models.DateTimeField(help_text="When someone last asked for it to run again.", null=True),
        ),
    ]
