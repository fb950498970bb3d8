from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0002_operation_retried_at"),
    ]

    operations = [
        migrations.AddField(
            model_name="bank",
            name="awaits_secret_search",
            field=models.BooleanField(
                db_default=False, default=False, help_text="It has text from before secrets were masked."
            ),
        ),
        migrations.RunSQL("UPDATE banks_bank SET awaits_secret_search = true", migrations.RunSQL.noop),
    ]
