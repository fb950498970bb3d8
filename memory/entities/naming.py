"""Keep an entity's name and aliases in step with how its mentions name it."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import QuerySet

from memory import index
from memory.entities.name_matching import TITLES, fullness, key_of
from memory.models import Alias, Entity, Mention


def fullest_name(names: Iterable[str]) -> str:
    return max(names, key=lambda name: fullness(key_of(name)))


def alias_keys(entity: Entity, names: Iterable[str]) -> set[str]:
    keys = {key for name in names if (key := key_of(name))}
    if entity.kind == Entity.Kind.PERSON:  # people are called by their first names
        keys |= {first for key in keys if len(first := key.split()[0]) > 1 and first not in TITLES}
    return keys


def add_aliases(entity: Entity, names: Iterable[str]) -> None:
    aliases = [Alias(bank_id=entity.bank_id, entity=entity, key=key) for key in alias_keys(entity, names)]
    Alias.objects.bulk_create(aliases, ignore_conflicts=True)


def drop_names(entity: Entity, dropped: Iterable[str], left: list[str]) -> None:
    """Forget the names that only some mentions used, now that those mentions have gone."""
    if left and entity.name not in left and not entity.is_curated:
        entity.name = fullest_name(left)
        entity.save(update_fields=["name"])
    unused = alias_keys(entity, dropped) - alias_keys(entity, [entity.name, *left])
    entity.aliases.filter(key__in=unused).delete()


def forget_erased_names(erased: set[int]) -> None:
    """Drop the names, such as a surname, that only these memories gave to their entities."""
    of_facts, is_erased = Mention.objects.filter(memory__chunk__isnull=False), index.among(erased, "memory")
    dropped = _names_by_entity(of_facts.filter(is_erased))
    left = _names_by_entity(of_facts.filter(index.among(dropped, "entity")).exclude(is_erased))
    changed = [key for key, names in left.items() if dropped[key] - names]
    for entity in Entity.objects.filter(index.among(changed)):
        drop_names(entity, dropped[entity.pk], sorted(left[entity.pk]))


def forget_unused_names(dropped: set[tuple[int, str]]) -> None:
    """Drop these names of entities, and the entities, that no fact mentions. Erasure could not find them."""
    for entity in Entity.objects.filter(index.among({key for key, _ in dropped})):
        of_facts = entity.mentions.filter(memory__chunk__isnull=False)
        if left := sorted(of_facts.values_list("name", flat=True).distinct()):
            drop_names(entity, [name for key, name in dropped if key == entity.pk], left)
        else:
            entity.delete()


def _names_by_entity(mentions: QuerySet[Mention]) -> dict[int, set[str]]:
    names = defaultdict(set)
    for entity, name in mentions.values_list("entity", "name").distinct():
        names[entity].add(name)
    return names
