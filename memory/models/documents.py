import hashlib
import re
import uuid
from datetime import datetime, timedelta
from datetime import timezone as fixed_zone

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from banks.models import BankRow, Operation, tags_field

PART_SEPARATOR = "\n"
GENERATED_ID = re.compile(r"^([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Authority(models.IntegerChoices):
    CASUAL = -1, "casual"
    NORMAL = 0, "normal"
    POLICY = 1, "policy"


class Document(BankRow):
    """The text as it was given: an ordered list of parts."""

    public_id = models.TextField()
    former_ids = ArrayField(models.TextField(), default=list, db_default=[])
    title = models.TextField(blank=True)
    is_retired = models.BooleanField(
        default=False, db_default=False, help_text="Its file has gone. All its parts are retired."
    )
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["bank", "public_id"], name="document_id")]
        indexes = [models.Index(fields=["bank", "is_retired", "updated_at", "id"], name="document_order")]

    @property
    def label(self) -> str:
        return self.title or GENERATED_ID.sub(r"Untitled (\1)", self.public_id)

    def current_parts(self) -> models.QuerySet["Part"]:
        return self.parts.filter(is_retired=False).order_by("start")

    def repeating_parts(self) -> list["Part"]:
        """The longer transcripts in other documents that open with this one's, and have no facts for it."""
        found, later = [], list(Part.objects.filter(repeats__document=self))
        while later:
            found += later
            later = list(Part.objects.filter(repeats__in=later))
        return found

    def repeated_parts(self) -> list["Part"]:
        """The shorter transcripts that this one's open with, and that have the facts of those turns."""
        found, earlier = [], list(self.current_parts())
        while keys := [part.repeats_id for part in earlier if part.repeats_id]:
            earlier = list(Part.objects.filter(pk__in=keys))
            found += earlier
        return found

    def text(self) -> str:
        return PART_SEPARATOR.join(part.text() for part in self.current_parts().prefetch_related("chunks"))


class Part(BankRow):
    """One retained item. Its text is kept once, in its chunks, which cover it exactly."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="parts")
    start = models.IntegerField(help_text="In the document's text.")
    length = models.IntegerField()
    digest = models.TextField(help_text="SHA-256 of the text.")
    timestamp = models.DateTimeField(null=True)
    is_undated = models.BooleanField(
        default=False, db_default=False, help_text="A file that states no date: its timestamp is its upload."
    )
    utc_offset = models.IntegerField(default=0, help_text="Seconds. Relative dates resolve in this offset.")
    context = models.TextField(blank=True)
    tags = tags_field()
    metadata = models.JSONField(default=dict)
    authority = models.SmallIntegerField(choices=Authority, default=Authority.NORMAL)
    observation_scopes = models.JSONField(
        default=str, help_text="A mode or lists of tags; blank is combined."
    )
    entities = models.JSONField(default=list, help_text="Those that the caller gave.")
    resolve_entities = models.BooleanField(default=True)
    strategy = models.TextField(blank=True, default="", db_default="", help_text="As the caller named it.")
    is_retired = models.BooleanField(default=False)
    retained_at = models.DateTimeField(
        default=timezone.now, db_default=Now(), help_text="When it was last sent. Retention counts from this."
    )
    expires_at = models.DateTimeField(null=True)
    turns_digest = models.TextField(
        blank=True, default="", db_default="", help_text="Of a transcript's turns."
    )
    repeats = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+", help_text="The transcript that it opens with."
    )
    repeated_length = models.IntegerField(
        default=0, db_default=0, help_text="Its turns up to here give no facts."
    )

    class Meta:
        indexes = [
            models.Index(fields=["document", "start"], name="part_order"),
            models.Index(fields=["bank", "retained_at"], name="part_retained"),
            models.Index(
                fields=["expires_at"], condition=models.Q(expires_at__isnull=False), name="part_expiry"
            ),
            models.Index(fields=["bank", "turns_digest"], name="part_turns"),
            models.Index(
                fields=["bank"],
                condition=models.Q(repeats=None, repeated_length__gt=0, is_retired=False),
                name="part_orphans",
            ),
        ]

    def text(self) -> str:
        return "".join(chunk.text for chunk in self.chunks.all())

    @property
    def local_time(self) -> datetime | None:
        return self.timestamp and self.timestamp.astimezone(fixed_zone(timedelta(seconds=self.utc_offset)))

    @property
    def written_at(self) -> datetime | None:
        """When it was written, if that is known. Its "yesterday" counts from this."""
        return None if self.is_undated else self.local_time

    def day_of(self, time: datetime | None) -> str:
        """The date of a time, in the zone where this was written."""
        return str(time.astimezone(fixed_zone(timedelta(seconds=self.utc_offset))).date()) if time else ""


class Chunk(BankRow):
    public_id = models.UUIDField(default=uuid.uuid4, unique=True)
    part = models.ForeignKey(Part, models.CASCADE, related_name="chunks")
    position = models.IntegerField(help_text="Among the document's chunks.")
    start = models.IntegerField(help_text="In the part's text.")
    text = models.TextField()
    digest = models.TextField(help_text="Of all that extraction reads: an equal digest gives equal facts.")
    is_extracted = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["start"]


class DocumentEvent(BankRow):
    """One change to a document. It holds counts and no text."""

    class Kind(models.TextChoices):
        RETAIN = "retain"
        APPEND = "append"
        REPROCESS = "reprocess"
        RETAG = "retag"
        RENAME = "rename"
        RETIRE = "retire"

    document = models.ForeignKey(Document, models.CASCADE, related_name="events")
    kind = models.TextField(choices=Kind)
    operation = models.ForeignKey(Operation, models.SET_NULL, null=True, related_name="+")
    facts_added = models.IntegerField(default=0)
    facts_removed = models.IntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now, help_text="When the change was asked for.")
