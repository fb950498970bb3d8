import uuid

import django.db.models.deletion
import django.db.models.functions.datetime
import django.utils.timezone
from django.db import migrations, models

BACKFILL = """
    UPDATE memory_part AS part SET retained_at = coalesce(
        (SELECT max(created_at) FROM memory_chunk WHERE part_id = part.id), retained_at
    )
    WHERE bank_id = coalesce(%(bank)s, bank_id)
"""


class Migration(migrations.Migration):
    dependencies = [
        ("banks", "0001_initial"),
        ("memory", "0011_patterns"),
    ]

    backfill = BACKFILL

    operations = [
        migrations.CreateModel(
            name="HeldSecret",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4)),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("private_key", "private key"),
                            ("key", "key or token"),
                            ("password", "password"),
                            ("card", "card number"),
                        ]
                    ),
                ),
                ("digest", models.TextField(help_text="Of its letters and digits.")),
                (
                    "masks",
                    models.JSONField(
                        default=dict, help_text="Each mask that stands for it, and the text it replaced."
                    ),
                ),
                (
                    "is_harmless",
                    models.BooleanField(
                        default=False, help_text="A curator said so: it is never masked again."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="part",
            name="expires_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="part",
            name="retained_at",
            field=models.DateTimeField(
                db_default=django.db.models.functions.datetime.Now(),
                default=django.utils.timezone.now,
                help_text="When it was last sent. Retention counts from this.",
            ),
        ),
        migrations.AddIndex(
            model_name="part",
            index=models.Index(fields=["bank", "retained_at"], name="part_retained"),
        ),
        migrations.AddIndex(
            model_name="part",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="part_expiry"
            ),
        ),
        migrations.AddField(
            model_name="heldsecret",
            name="bank",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
            ),
        ),
        migrations.AddConstraint(
            model_name="heldsecret",
            constraint=models.UniqueConstraint(fields=("bank", "digest"), name="one_held_secret"),
        ),
        migrations.RunSQL([(BACKFILL, {"bank": None})], migrations.RunSQL.noop),
    ]
