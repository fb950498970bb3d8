import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("banks", "0001_initial"),
        ("memory", "0002_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Block",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.TextField()),
                ("position", models.IntegerField()),
                ("text", models.TextField(help_text="Markdown.")),
                (
                    "gap",
                    models.TextField(blank=True, help_text="The white space that a person put after it."),
                ),
                ("author", models.TextField(blank=True, help_text="Blank for the machine.")),
                ("is_pinned", models.BooleanField(default=False)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="Citation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "belief",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="belief_citations",
                        to="memory.memory",
                    ),
                ),
                (
                    "block",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="citations",
                        to="knowledge.block",
                    ),
                ),
                (
                    "fact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="citations",
                        to="memory.memory",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="MentalModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.TextField()),
                ("name", models.TextField()),
                ("question", models.TextField()),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                ("max_tokens", models.IntegerField()),
                ("trigger", models.JSONField(default=dict, help_text="See knowledge.refresh.triggers.")),
                ("needs_approval", models.BooleanField(default=False)),
                (
                    "is_written",
                    models.BooleanField(default=False, help_text="By a person: a refresh only proposes."),
                ),
                (
                    "seen",
                    models.BigIntegerField(
                        help_text="When a refresh last read the bank; none to rebuild.", null=True
                    ),
                ),
                (
                    "weighed",
                    models.BigIntegerField(default=0, help_text="Changes up to here are in `stale_cause`."),
                ),
                (
                    "vetted",
                    models.BigIntegerField(
                        default=0, help_text="Facts up to here were held against its pins."
                    ),
                ),
                ("stale_cause", models.TextField(blank=True, help_text="See knowledge.refresh.staleness.")),
                ("due_at", models.DateTimeField(help_text="Of its next scheduled refresh.", null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("refreshed_at", models.DateTimeField(null=True)),
                ("failed_at", models.DateTimeField(null=True)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Exclusion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.TextField(blank=True, help_text="Of a heading, so that no text is kept.")),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "fact",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exclusions",
                        to="knowledge.mentalmodel",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Outlook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "groups",
                    models.JSONField(default=list, help_text="The tag filter of the reflect that formed it."),
                ),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                ("seen", models.BigIntegerField(help_text="The bank's clock when its facts were last read.")),
                ("must_recount", models.BooleanField(default=False)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "opinion",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outlook",
                        to="memory.memory",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.IntegerField(help_text="None for a proposal.", null=True)),
                (
                    "status",
                    models.TextField(
                        choices=[("published", "Published"), ("proposed", "Proposed")], default="published"
                    ),
                ),
                ("author", models.TextField(blank=True, help_text="Blank for the machine.")),
                ("cause", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "base",
                    models.ForeignKey(
                        help_text="What it changed.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="knowledge.revision",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="knowledge.mentalmodel",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Review",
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
                        choices=[("challenge", "Challenge"), ("proposal", "Proposal"), ("flag", "Flag")]
                    ),
                ),
                ("block_id", models.TextField(blank=True)),
                (
                    "note",
                    models.TextField(
                        blank=True, help_text="A flag's reason, or the text that a challenge suggests."
                    ),
                ),
                ("author", models.TextField(blank=True)),
                ("outcome", models.TextField(blank=True, help_text="Blank while it is open.")),
                ("settled_by", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("settled_at", models.DateTimeField(null=True)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "fact",
                    models.ForeignKey(
                        help_text="The challenger.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="knowledge.mentalmodel",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        help_text="Proposed.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.revision",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="mentalmodel",
            name="proposal",
            field=models.ForeignKey(
                help_text="The refresh that awaits approval.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="knowledge.revision",
            ),
        ),
        migrations.AddField(
            model_name="mentalmodel",
            name="revision",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="knowledge.revision",
            ),
        ),
        migrations.AddField(
            model_name="block",
            name="revision",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="blocks", to="knowledge.revision"
            ),
        ),
        migrations.CreateModel(
            name="Wording",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4)),
                ("text", models.TextField()),
                ("author", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="wordings",
                        to="knowledge.mentalmodel",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Dismissal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.TextField(help_text="Of the topic, so that no text is kept.")),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("bank", "digest"), name="one_dismissal")],
            },
        ),
        migrations.CreateModel(
            name="Clearance",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "digest",
                    models.TextField(
                        help_text="Of the text and the rule: a change to either needs a new check."
                    ),
                ),
                ("is_kept", models.BooleanField()),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "directive",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.directive"
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="clearances",
                        to="knowledge.mentalmodel",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("model", "directive"), name="one_clearance")],
            },
        ),
        migrations.CreateModel(
            name="Node",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.TextField()),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("trashed_at", models.DateTimeField(null=True)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "model",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="page",
                        to="knowledge.mentalmodel",
                    ),
                ),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="children",
                        to="knowledge.node",
                    ),
                ),
            ],
            options={
                "ordering": [django.db.models.functions.text.Lower("name"), "pk"],
                "constraints": [models.UniqueConstraint(fields=("bank", "public_id"), name="node_id")],
            },
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("model", "number"), name="revision_number"),
        ),
        migrations.AddIndex(
            model_name="mentalmodel",
            index=models.Index(
                condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="mental_model_due"
            ),
        ),
        migrations.AddConstraint(
            model_name="mentalmodel",
            constraint=models.UniqueConstraint(fields=("bank", "public_id"), name="mental_model_id"),
        ),
    ]
