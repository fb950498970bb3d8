from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0005_opinion_reasons"),
    ]

    operations = [
        migrations.AddField(
            model_name="conflict",
            name="is_unsure",
            field=models.BooleanField(
                db_default=False, default=False, help_text="They only likely conflict."
            ),
        ),
        migrations.AlterField(
            model_name="conflict",
            name="is_partial",
            field=models.BooleanField(default=False, help_text="One says more, which may still hold."),
        ),
    ]
