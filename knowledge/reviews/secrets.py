"""The reviews of secrets that a bank already held."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from pydantic import BaseModel, Field

from banks.models import Bank
from knowledge.models import Block
from memory.models import Chunk, HeldSecret, Part
from memory.scope import Scope
from memory.secrets import holding


class FoundIn(BaseModel):
    name: str
    document_id: str | None = None
    mental_model_id: str | None = None


class SecretReview(BaseModel):
    id: UUID
    kind: Literal["secret"] = "secret"
    created_at: datetime
    looks_like: str = Field(description="A password, a key or token, a private key or a card number.")
    text: str = Field("", description="The words around it, in the first place where it stands.")
    mask: str = Field("", description="What stands for it in `text`.")
    found_in: FoundIn | None = Field(None, description="That place, if it is a document or a mental model.")


def waiting_secrets(scope: Scope) -> QuerySet[HeldSecret]:
    """A secret may stand under any tags, so only a scope without tags has its review."""
    secrets = holding.waiting_secrets(scope.bank)
    return secrets.none() if scope.groups else secrets


def describe_secrets(bank: Bank, secrets: QuerySet[HeldSecret]) -> list[SecretReview]:
    sightings, reviews = holding.sightings_of(bank, secrets), []
    for secret in secrets:
        review = SecretReview(
            id=secret.public_id, created_at=secret.created_at, looks_like=secret.get_kind_display()
        )
        reviews.append(review)
        if not (sighting := sightings.get(secret)):
            continue
        review.text, review.mask, place = sighting.excerpt, sighting.mask, sighting.place
        if place.table in (Chunk, Part) and (part := Part.objects.filter(pk=place.key).first()):
            review.found_in = FoundIn(name=part.document.label, document_id=part.document.public_id)
        elif place.table is Block and (block := Block.with_hidden.filter(pk=place.key).first()):
            model = block.revision.model
            review.found_in = FoundIn(name=model.name, mental_model_id=model.public_id)
    return reviews
