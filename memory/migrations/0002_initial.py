import uuid

import django.contrib.postgres.fields
import django.contrib.postgres.indexes
import django.db.models.deletion
import django.db.models.functions.comparison
import django.db.models.lookups
import django.utils.timezone
import pgvector.django.halfvec
import pgvector.django.indexes
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("banks", "0001_initial"),
        ("memory", "0001_extensions"),
    ]

    operations = [
        migrations.CreateModel(
            name="VectorSpace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("model", models.TextField()),
                (
                    "redone_to",
                    models.BigIntegerField(
                        help_text="The last memory re-embedded, while that goes on.", null=True
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("position", models.IntegerField(help_text="Among the document's chunks.")),
                ("start", models.IntegerField(help_text="In the part's text.")),
                ("text", models.TextField()),
                (
                    "digest",
                    models.TextField(
                        help_text="Of all that extraction reads: an equal digest gives equal facts."
                    ),
                ),
                ("is_extracted", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
            ],
            options={
                "ordering": ["start"],
            },
        ),
        migrations.CreateModel(
            name="Document",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.TextField()),
                ("title", models.TextField(blank=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="DocumentEvent",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("retain", "Retain"),
                            ("append", "Append"),
                            ("reprocess", "Reprocess"),
                            ("retag", "Retag"),
                        ]
                    ),
                ),
                ("facts_added", models.IntegerField(default=0)),
                ("facts_removed", models.IntegerField(default=0)),
                (
                    "created_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When the change was asked for."
                    ),
                ),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="memory.document",
                    ),
                ),
                (
                    "operation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="banks.operation",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Entity",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4)),
                ("name", models.TextField()),
                (
                    "kind",
                    models.TextField(
                        choices=[
                            ("person", "Person"),
                            ("organisation", "Organisation"),
                            ("place", "Place"),
                            ("product", "Product"),
                            ("concept", "Concept"),
                        ],
                        default="concept",
                    ),
                ),
                (
                    "is_curated",
                    models.BooleanField(default=False, help_text="A person named, merged or split it."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.TextField(db_collation="C")),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "entity",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="memory.entity",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="HistoryEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cause", models.TextField()),
                ("author", models.TextField(blank=True, help_text="Blank for the machine.")),
                ("previous_text", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("confidence", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="AddedEvidence",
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
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.historyentry",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4)),
                (
                    "type",
                    models.TextField(
                        choices=[
                            ("world", "World"),
                            ("experience", "Experience"),
                            ("observation", "Observation"),
                            ("opinion", "Opinion"),
                        ]
                    ),
                ),
                (
                    "state",
                    models.TextField(
                        choices=[
                            ("valid", "Valid"),
                            ("retired", "Its sources no longer say it"),
                            ("invalidated", "A person ruled it wrong"),
                        ],
                        default="valid",
                    ),
                ),
                ("text", models.TextField()),
                (
                    "layout",
                    models.JSONField(default=dict, help_text="How the source set it out; see memory.layout."),
                ),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                (
                    "authority",
                    models.SmallIntegerField(
                        choices=[(-1, "casual"), (0, "normal"), (1, "policy")], default=0
                    ),
                ),
                ("occurred_start", models.DateTimeField(null=True)),
                ("occurred_end", models.DateTimeField(null=True)),
                ("mentioned_at", models.DateTimeField(null=True)),
                (
                    "valid_until",
                    models.DateTimeField(help_text="When something newer superseded it.", null=True),
                ),
                ("changed", models.BigIntegerField(help_text="The bank's clock at its last change.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("embedding", pgvector.django.halfvec.HalfVectorField()),
                (
                    "cue",
                    models.TextField(
                        blank=True, help_text="Words that find it but are not shown: the question answered."
                    ),
                ),
                ("token_count", models.IntegerField(default=0)),
                ("term_count", models.IntegerField(default=0)),
                ("start", models.IntegerField(default=0, help_text="In the chunk's text.")),
                ("end", models.IntegerField(default=0)),
                ("speaker", models.TextField(blank=True)),
                ("is_lasting", models.BooleanField(default=True, help_text="Worth an observation.")),
                ("consolidated_at", models.DateTimeField(null=True)),
                (
                    "consolidation_failed_at",
                    models.DateTimeField(help_text="When an LLM could not judge it.", null=True),
                ),
                ("proof_count", models.IntegerField(default=1)),
                ("confidence", models.FloatField(null=True)),
                ("is_pinned", models.BooleanField(default=False)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "chunk",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="facts",
                        to="memory.chunk",
                    ),
                ),
                (
                    "profile_of",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="profiles",
                        to="memory.entity",
                    ),
                ),
                (
                    "superseded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="supersedes",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.TextField(choices=[("semantic", "Semantic"), ("caused_by", "Caused By")])),
                ("weight", models.FloatField(default=1)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to="memory.memory",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="backlinks",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="historyentry",
            name="added",
            field=models.ManyToManyField(
                related_name="+", through="memory.AddedEvidence", to="memory.memory"
            ),
        ),
        migrations.AddField(
            model_name="historyentry",
            name="belief",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="history", to="memory.memory"
            ),
        ),
        migrations.CreateModel(
            name="Evidence",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("supports", models.BooleanField(default=True)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "belief",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evidence",
                        to="memory.memory",
                    ),
                ),
                (
                    "fact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="backs", to="memory.memory"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Conflict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("public_id", models.UUIDField(default=uuid.uuid4)),
                (
                    "is_partial",
                    models.BooleanField(
                        default=False, help_text="One says more, so only a person may decide."
                    ),
                ),
                (
                    "outcome",
                    models.TextField(
                        blank=True,
                        choices=[("standing", "Standing"), ("contrary", "Contrary"), ("both", "Both")],
                        help_text="Which holds. Blank while it is open.",
                    ),
                ),
                ("settled_by", models.TextField(blank=True, help_text="Blank for the machine.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("settled_at", models.DateTimeField(null=True)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "contrary",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.memory"
                    ),
                ),
                (
                    "standing",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.memory"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="addedevidence",
            name="fact",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.memory"
            ),
        ),
        migrations.CreateModel(
            name="Fact",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("memory.memory",),
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("memory.memory",),
        ),
        migrations.CreateModel(
            name="Opinion",
            fields=[],
            options={
                "proxy": True,
                "indexes": [],
                "constraints": [],
            },
            bases=("memory.memory",),
        ),
        migrations.CreateModel(
            name="Mention",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(help_text="As this memory's source wrote it.")),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "entity",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="memory.entity",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="mentions",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Part",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("start", models.IntegerField(help_text="In the document's text.")),
                ("length", models.IntegerField()),
                ("digest", models.TextField(help_text="SHA-256 of the text.")),
                ("timestamp", models.DateTimeField(null=True)),
                (
                    "utc_offset",
                    models.IntegerField(
                        default=0, help_text="Seconds. Relative dates resolve in this offset."
                    ),
                ),
                ("context", models.TextField(blank=True)),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(), blank=True, default=list, size=None
                    ),
                ),
                ("metadata", models.JSONField(default=dict)),
                (
                    "authority",
                    models.SmallIntegerField(
                        choices=[(-1, "casual"), (0, "normal"), (1, "policy")], default=0
                    ),
                ),
                (
                    "observation_scopes",
                    models.JSONField(default=str, help_text="A mode or lists of tags; blank is combined."),
                ),
                ("entities", models.JSONField(default=list, help_text="Those that the caller gave.")),
                ("resolve_entities", models.BooleanField(default=True)),
                ("is_retired", models.BooleanField(default=False)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="parts",
                        to="memory.document",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="chunk",
            name="part",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="chunks", to="memory.part"
            ),
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("term", models.TextField(db_collation="C")),
                ("frequency", models.SmallIntegerField()),
                (
                    "length",
                    models.IntegerField(
                        help_text="The memory's number of terms, so that BM25 needs no join."
                    ),
                ),
                (
                    "bank",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="banks.bank",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="postings",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Ruling",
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
                        choices=[("edit", "Edit"), ("invalidate", "Invalidate"), ("pin", "Pin")]
                    ),
                ),
                ("author", models.TextField()),
                ("reason", models.TextField(blank=True)),
                ("before", models.JSONField(default=dict, help_text="The values that an undo puts back.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone_at", models.DateTimeField(null=True)),
                ("undone_by", models.TextField(blank=True)),
                (
                    "bank",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="banks.bank"
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rulings",
                        to="memory.memory",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("bank", "public_id"), name="document_id"),
        ),
        migrations.AddConstraint(
            model_name="entity",
            constraint=models.UniqueConstraint(fields=("bank", "public_id"), name="entity_id"),
        ),
        migrations.AddIndex(
            model_name="alias",
            index=models.Index(fields=["bank", "key"], name="alias_key"),
        ),
        migrations.AddConstraint(
            model_name="alias",
            constraint=models.UniqueConstraint(fields=("entity", "key"), name="one_alias"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["bank", "type", "state"], include=("term_count",), name="memory_type"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["bank", "changed"], name="memory_changed"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["bank", "occurred_start", "occurred_end"], name="memory_occurred"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["bank", "mentioned_at"], name="memory_mentioned"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("chunk__isnull", False), ("consolidated_at", None)),
                fields=["bank", "id"],
                name="memory_unconsolidated",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                models.F("bank"),
                models.OrderBy(
                    django.db.models.functions.comparison.Coalesce("occurred_start", "mentioned_at"),
                    descending=True,
                    nulls_last=True,
                ),
                models.OrderBy(models.F("id"), descending=True),
                condition=models.Q(("state", "valid")),
                include=("type", "created_at"),
                name="memory_timeline",
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=django.contrib.postgres.indexes.GinIndex(fields=["tags"], name="memory_tags"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=pgvector.django.indexes.HnswIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.comparison.Cast(
                        "embedding", pgvector.django.halfvec.HalfVectorField(dimensions=384)
                    ),
                    name="halfvec_ip_ops",
                ),
                condition=models.Q(
                    django.db.models.lookups.Exact(
                        models.Func("embedding", function="vector_dims", output_field=models.IntegerField()),
                        384,
                    )
                ),
                name="memory_vector_384",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(fields=("bank", "public_id"), name="memory_id"),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(fields=("source", "target", "kind"), name="one_link"),
        ),
        migrations.AddConstraint(
            model_name="evidence",
            constraint=models.UniqueConstraint(fields=("belief", "fact"), name="one_evidence"),
        ),
        migrations.AddConstraint(
            model_name="conflict",
            constraint=models.UniqueConstraint(fields=("standing", "contrary"), name="one_conflict"),
        ),
        migrations.AddConstraint(
            model_name="mention",
            constraint=models.UniqueConstraint(fields=("entity", "memory"), name="one_mention"),
        ),
        migrations.AddIndex(
            model_name="part",
            index=models.Index(fields=["document", "start"], name="part_order"),
        ),
        migrations.AddIndex(
            model_name="posting",
            index=models.Index(
                fields=["bank", "term", "memory"], include=("frequency", "length"), name="posting_term"
            ),
        ),
    ]
