"""What a person may decide about entities. Resolution never renames or regroups what they have decided."""

from typing import Self
from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field, field_validator, model_validator

from banks.errors import Refusal, gone
from banks.input import limits
from banks.input.fields import Input, Name
from banks.input.finding import find_by_uuid
from banks.lock import writing
from banks.models import Bank
from memory import lifecycle
from memory.entities import naming
from memory.entities.name_matching import key_of
from memory.models import Entity, Evidence, Fact, Memory, Mention


class EntityChanges(Input):
    name: Name | None = None
    kind: Entity.Kind | None = None

    @field_validator("name")
    @classmethod
    def _has_a_word(cls, name: str) -> str:
        if not key_of(name):
            raise ValueError("must hold a letter or a digit")
        return name


class Merge(Input):
    entity_ids: list[UUID] = Field(min_length=1, max_length=limits.MAX_LIST_ITEMS)


class Split(EntityChanges):
    """The facts to move to another entity: these, and those that call it by one of these names."""

    memory_ids: list[UUID] = Field([], max_length=limits.MAX_LIST_ITEMS)
    aliases: list[Name] = Field([], max_length=limits.TAGS)

    @model_validator(mode="after")
    def _moves_something(self) -> Self:
        if not (self.memory_ids or self.aliases):
            raise ValueError("give the memory_ids or the aliases to split off")
        return self


def find_entity(bank: Bank, public_id: str | UUID) -> Entity:
    return find_by_uuid(Entity.objects.filter(bank=bank), public_id, "entity")


def rename_entity(bank: Bank, public_id: str | UUID, changes: EntityChanges) -> Entity:
    """Change an entity's name or kind. Its old names still find it."""
    if not changes.given():
        raise Refusal("Give the entity a new name or kind.")
    with writing(bank) as change:
        entity = find_entity(bank, public_id)
        entity.name, entity.kind = changes.name or entity.name, changes.kind or entity.kind
        _save_as_curated(entity, change)
    return entity


def merge_entities(bank: Bank, public_id: str | UUID, merge: Merge) -> Entity:
    """Merge other entities into this one, which takes their mentions and names."""
    with writing(bank) as change:
        entity = find_entity(bank, public_id)
        others = {find_entity(bank, other_id) for other_id in merge.entity_ids}
        if entity in others:
            raise Refusal("An entity cannot be merged with itself.")
        for other in others:
            other.mentions.exclude(memory__in=entity.mentions.values("memory")).update(entity=entity)
            other.aliases.exclude(key__in=entity.aliases.values("key")).update(entity=entity)
            other.delete()  # and its profiles, which consolidation writes again for the whole
        _save_as_curated(entity, change)
    return entity


def split_entity(bank: Bank, public_id: str | UUID, split: Split) -> Entity:
    """Move some facts to the entity of the given name, or else to a new one, and return that."""
    with writing(bank) as change:
        entity = find_entity(bank, public_id)
        of_facts = entity.mentions.filter(memory__type__in=Memory.FACT_TYPES)
        moved = _mentions_to_move(of_facts, split)
        names = [mention.name for mention in moved]
        moved_keys = [mention.pk for mention in moved]
        names_left = list(of_facts.exclude(pk__in=moved_keys).values_list("name", flat=True))
        if not names_left:
            raise Refusal("A split must leave the entity at least one fact. To change its name, rename it.")
        name = split.name or naming.fullest_name(names)
        new = _other_entity_named(entity, name) or Entity(bank=bank, name=name, kind=entity.kind)
        new.kind = split.kind or new.kind
        new.save()
        mentions = Mention.objects.filter(pk__in=moved_keys)
        mentions.filter(memory__in=new.mentions.values("memory")).delete()  # those that name both
        mentions.update(entity=new)
        _move_beliefs(entity, new)
        naming.add_aliases(new, names)
        naming.drop_names(entity, names, names_left)
        entity.profiles.all().delete()
        _save_as_curated(entity, change)
        _save_as_curated(new, change)
    return new


def _other_entity_named(entity: Entity, name: str) -> Entity | None:
    """The other entity that has this name, or that a person gave it to as an alias."""
    key = key_of(name)
    others = Entity.objects.filter(aliases__bank=entity.bank_id, aliases__key=key).exclude(pk=entity.pk)
    called = [other for other in others if key_of(other.name) == key]
    if not called and " " in key:  # a first name alone is an alias of everyone who has it
        called = [other for other in others if other.is_curated]
    if len(called) > 1:
        raise Refusal(f"Several entities are called {name!r}. Rename or merge them first.")
    return called[0] if called else None


def _mentions_to_move(mentions: QuerySet[Mention], split: Split) -> list[Mention]:
    rows = list(mentions.select_related("memory").only("name", "entity", "memory__public_id"))
    ids, keys = set(split.memory_ids), {key_of(name): name for name in split.aliases}
    if unknown := ids - {row.memory.public_id for row in rows}:
        raise Refusal(f"The memory {min(unknown)} is not a fact that names this entity.", plain=gone("fact"))
    if unused := keys.keys() - {key_of(row.name) for row in rows}:
        raise Refusal(f"No fact calls this entity {keys[min(unused)]!r}.")
    return [row for row in rows if row.memory.public_id in ids or key_of(row.name) in keys]


def _move_beliefs(old: Entity, new: Entity) -> None:
    """After a split, make each belief mention the entities that its facts now mention."""

    def resting_on(entity: Entity) -> QuerySet:
        return Evidence.objects.filter(fact__mentions__entity=entity).values("belief")

    affected = old.mentions.filter(memory__in=resting_on(new))
    copies = [Mention(bank=new.bank, entity=new, memory_id=row.memory_id, name=row.name) for row in affected]
    Mention.objects.bulk_create(copies, ignore_conflicts=True)
    affected.exclude(memory__in=resting_on(old)).delete()


def _save_as_curated(entity: Entity, change: int) -> None:
    entity.is_curated = True
    entity.save()
    naming.add_aliases(entity, [entity.name])
    # One fact of each scope is enough for the entity's profiles and pages to follow.
    facts = Fact.objects.valid().filter(mentions__entity=entity, is_overruled=False)
    scope = ("tags", "chunk__part__observation_scopes")
    newest = facts.order_by(*scope, "-is_lasting", "-pk").distinct(*scope).values_list("pk", flat=True)
    Fact.objects.filter(pk__in=list(newest)).update(**lifecycle.changed_fields(change))
    lifecycle.queue_next_work(entity.bank)
