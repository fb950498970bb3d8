import uuid

import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0001_initial"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="delivery",
            name="payload",
        ),
        migrations.RemoveField(
            model_name="delivery",
            name="updated_at",
        ),
        migrations.AddField(
            model_name="delivery",
            name="body",
            field=models.TextField(default="", help_text="JSON, as it is signed. Ids and counts only."),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="delivery",
            name="due_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="delivery",
            name="last_attempt_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="delivery",
            name="public_id",
            field=models.UUIDField(default=uuid.uuid4),
        ),
        migrations.AddField(
            model_name="webhook",
            name="busy_until",
            field=models.DateTimeField(
                default=django.utils.timezone.now, help_text="When its sender's lease ends."
            ),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="created_at",
            field=models.DateTimeField(db_index=True, default=django.utils.timezone.now),
        ),
        migrations.AlterField(
            model_name="delivery",
            name="status",
            field=models.TextField(
                choices=[("pending", "Pending"), ("completed", "Completed"), ("failed", "Failed")],
                default="pending",
            ),
        ),
        migrations.AlterField(
            model_name="webhook",
            name="secret",
            field=models.TextField(),
        ),
        migrations.AddIndex(
            model_name="delivery",
            index=models.Index(
                condition=models.Q(("status", "pending")), fields=["webhook", "due_at"], name="delivery_due"
            ),
        ),
    ]
