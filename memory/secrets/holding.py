"""Secrets that a bank stored before it masked them. Each is held for a review, and not erased unasked.

A held secret is moved out of every text into one row, and leaves a mask that only it has. So no reply,
screen or prompt needs to know of it, and it can be put back wherever its mask has been copied meanwhile.
"""

import random
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from banks import operations
from banks.config import Config
from banks.errors import NotFound
from banks.input.finding import with_uuid
from banks.lock import needs_lock, writing
from banks.models import Bank, Operation
from banks.webhooks import emit
from memory.models import HeldSecret
from memory.secrets import named, stored_text
from memory.secrets.finding import find_secrets
from memory.secrets.masking import Rewrite, spliced, texts_in
from memory.secrets.repeats import Repeats, digest_of_secret, is_distinctive
from memory.secrets.stored_text import Place
from memory.text.segments import HELD_MASKS, SECRET_MASK

KIND = "hold_secrets"
HELD = re.compile(f"[{HELD_MASKS}]+")
KEY_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/=]{12,}")  # a fact may quote any one line of a private key
MASKS_TRIED = 1000
EXCERPT_MARGIN = 120  # characters on each side of a mask


def waiting_secrets(bank: Bank) -> QuerySet[HeldSecret]:
    return HeldSecret.objects.filter(bank=bank, is_harmless=False).order_by("pk")


def is_waiting(bank: Bank, public_id: str) -> bool:
    return with_uuid(waiting_secrets(bank), public_id).exists()


def queue_holding(bank: Bank, before: Config, **_: Any) -> None:
    if bank.config.redact_secrets != before.redact_secrets:
        operations.enqueue(bank, KIND, lane=KIND)


def queue_searches() -> None:
    """Queue the search of each bank that an upgrade has marked."""
    under_way = Operation.objects.filter(kind=KIND, status__in=Operation.UNFINISHED).values("bank")
    for bank in Bank.objects.filter(awaits_secret_search=True).exclude(pk__in=under_way):
        operations.enqueue(bank, KIND, lane=KIND)


def follow_setting(bank: Bank) -> None:
    """Hold the bank's secrets, or put them back if it is to keep such text."""
    if bank.config.redact_secrets:
        _hold_secrets(bank)
    elif waiting_secrets(bank).exists():
        with writing(bank) as change:
            _replace_masks(bank, _masks_of(waiting_secrets(bank)), change)
            waiting_secrets(bank).delete()
    Bank.objects.filter(pk=bank.pk, awaits_secret_search=True).update(awaits_secret_search=False)


def _hold_secrets(bank: Bank) -> None:
    """Search all that the bank holds, and open a review for each secret."""
    search = Search()
    for _, values in stored_text.read_all(bank):
        for text in texts_in(values):
            for start, end, kind in find_secrets(text):
                search.add(text[start:end], kind)
    search.harmless = set(
        HeldSecret.objects.filter(bank=bank, is_harmless=True).values_list("digest", flat=True)
    )
    if not (places := search.places_in(bank)):
        return
    with writing(bank) as change:
        holder = Holder(bank, search)
        stored_text.rewrite_all(bank, places, holder.rewrite_for, change)
        holder.save()


def erase_secret(bank: Bank, public_id: str) -> None:
    """Erase a held secret for good, with any copy that work under way made while it was being held."""
    search, secret = Search(), _find(bank, public_id)
    for text in secret.masks.values():
        if is_distinctive(text):
            search.add(text, secret.kind)
    copies = search.places_in(bank)

    def rewrite_for(values: list[Any]) -> Rewrite:
        return lambda text: spliced(
            text, [(start, SECRET_MASK * (end - start)) for start, end, _ in search.find(text, values)]
        )

    with writing(bank) as change:
        secret = _find(bank, public_id)
        stored_text.rewrite_all(bank, copies, rewrite_for, change)
        _replace_masks(bank, {mask: SECRET_MASK * len(mask) for mask in secret.masks}, change)
        secret.delete()


def release_secret(bank: Bank, public_id: str) -> None:
    """Put back what is no secret after all. It is not masked again."""
    with writing(bank) as change:
        secret = _find(bank, public_id)
        _replace_masks(bank, secret.masks, change)
        secret.masks, secret.is_harmless = {}, True
        secret.save()


@needs_lock
def drop_unused_secrets(bank: Bank) -> None:
    """After an erasure, delete the held secrets whose masks have all gone."""
    if secrets := list(waiting_secrets(bank)):
        sightings = sightings_of(bank, secrets)
        HeldSecret.objects.filter(
            pk__in=[secret.pk for secret in secrets if secret not in sightings]
        ).delete()


@dataclass(frozen=True)
class Sighting:
    place: Place
    mask: str
    excerpt: str


def sightings_of(bank: Bank, secrets: Iterable[HeldSecret]) -> dict[HeldSecret, Sighting]:
    """The first place where each secret's mask stands: in a document, if any has it."""
    owners, found = {mask: secret for secret in secrets for mask in secret.masks}, {}
    for place, values in stored_text.read_all(bank, HELD.pattern) if owners else ():
        for match in (match for text in texts_in(values) for match in HELD.finditer(text)):
            if (secret := owners.get(match[0])) and secret not in found:
                around = match.string[max(0, match.start() - EXCERPT_MARGIN) : match.end() + EXCERPT_MARGIN]
                found[secret] = Sighting(place, match[0], around)
    return found


class Search:
    """Looks for known secrets. One that is also a word or a year counts only in a row that speaks of one."""

    def __init__(self) -> None:
        self.repeats = Repeats[str]()
        self.kinds: dict[str, str] = {}  # by digest
        self.harmless: set[str] = set()

    def add(self, secret: str, kind: str) -> None:
        digest = digest_of_secret(secret)
        self.kinds.setdefault(digest, kind)
        for piece in KEY_LINE.findall(secret) if kind == "private_key" else [secret]:
            self.repeats.add(piece, digest)

    def find(self, text: str, row: list[Any]) -> list[tuple[int, int, str]]:
        found: list[tuple[int, int, str]] = []
        repeats = sorted(self.repeats.find(text), key=lambda repeat: (repeat[0], -repeat[1]))
        has_name = bool(repeats) and any(map(named.has_name, texts_in(row)))
        for start, end, digest in repeats:
            is_apart = not found or start > found[-1][1]  # two masks that touched would read as one
            if is_apart and digest not in self.harmless and (has_name or is_distinctive(text[start:end])):
                found.append((start, end, digest))
        return found

    def places_in(self, bank: Bank) -> list[Place]:
        rows = stored_text.read_all(bank) if self.kinds.keys() - self.harmless else ()
        return [place for place, row in rows if any(self.find(text, row) for text in texts_in(row))]


class Holder:
    """Gives each spelling of a secret its own mask."""

    def __init__(self, bank: Bank, search: Search) -> None:
        self.bank, self.search = bank, search
        self.secrets = {secret.digest: secret for secret in HeldSecret.objects.filter(bank=bank)}
        self.texts = _masks_of(self.secrets.values())
        self.masks = {text: mask for mask, text in self.texts.items()}

    def rewrite_for(self, row: list[Any]) -> Rewrite:
        return lambda text: spliced(
            text,
            [
                (start, self._mask(text[start:end], digest))
                for start, end, digest in self.search.find(text, row)
            ],
        )

    def _mask(self, text: str, digest: str) -> str:
        if text not in self.masks:
            drawn = ("".join(random.choices(HELD_MASKS, k=len(text))) for _ in range(MASKS_TRIED))
            if not (mask := next((mask for mask in drawn if mask not in self.texts), "")):
                return text  # thousands of secrets this short wait already: it is left for the next search
            new = HeldSecret(bank=self.bank, digest=digest, kind=self.search.kinds[digest])
            self.secrets.setdefault(digest, new).masks[mask] = text
            self.texts[mask], self.masks[text] = text, mask
        return self.masks[text]

    def save(self) -> None:
        for secret in self.secrets.values():
            if secret.pk is None:
                ids = {"review_id": secret.public_id, "mental_model_id": None, "page_id": None}
                emit(self.bank.pk, "review.opened", ids | {"kind": "secret"})
            secret.save()


def _masks_of(secrets: Iterable[HeldSecret]) -> dict[str, str]:
    return {mask: text for secret in secrets for mask, text in secret.masks.items()}


def _replace_masks(bank: Bank, new: dict[str, str], change: int) -> None:
    def rewrite(text: str) -> str:
        return HELD.sub(lambda mask: new.get(mask[0], mask[0]), text)

    rows = stored_text.read_all(bank, HELD.pattern) if new else ()
    if places := [place for place, row in rows if any(rewrite(text) != text for text in texts_in(row))]:
        stored_text.rewrite_all(bank, places, lambda _: rewrite, change)


def _find(bank: Bank, public_id: str) -> HeldSecret:
    if secret := with_uuid(waiting_secrets(bank), public_id).first():
        return secret
    raise NotFound(f"No secret waits in the review {public_id!r}.", plain="This review is settled already.")
