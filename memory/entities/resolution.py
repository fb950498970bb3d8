"""Decide which entity each name stands for. A duplicate is better than a wrong merge."""

import re
from collections import defaultdict

from banks.models import Bank
from memory.engines.contract.extract import Name
from memory.models import Alias, Entity, Memory, Mention
from memory.terms import fold

LONGEST_KEY = 200
KINDS = {kind.value: kind for kind in Entity.Kind} | {
    "org": Entity.Kind.ORGANISATION,
    "organization": Entity.Kind.ORGANISATION,
    "location": Entity.Kind.PLACE,
}


def key_of(name: str) -> str:
    words = re.findall(r"\w+[+#]*", re.sub(r"['’]s\b", "", fold(name)))
    return " ".join(words[1:] if words[:1] == ["the"] else words)[:LONGEST_KEY]


def given_names(entities: list[dict[str, str]], *, resolve: bool) -> list[Name]:
    """The entities that a caller gave, each as `text` and `type`."""
    return [
        Name(each["text"], KINDS.get(fold(each.get("type", "")), Entity.Kind.CONCEPT), is_exact=not resolve)
        for each in entities
    ]


def link_mentions(bank: Bank, named: list[tuple[Memory, list[Name]]]) -> None:
    """Call with the bank's write lock held."""
    keys = {key_of(name.text) for _, names in named for name in names}
    known: dict[str, list[Entity]] = defaultdict(list)
    for alias in Alias.objects.filter(bank=bank, key__in=keys).select_related("entity").order_by("pk"):
        known[alias.key].append(alias.entity)
    mentions = []
    for memory, names in named:
        for name in names:
            if key := key_of(name.text):
                if not known[key]:
                    known[key].append(_new_entity(bank, name, key))
                mentions.append(Mention(bank=bank, entity=known[key][0], memory=memory, name=name.text))
    Mention.objects.bulk_create(mentions, ignore_conflicts=True, batch_size=1000)


def _new_entity(bank: Bank, name: Name, key: str) -> Entity:
    entity = Entity.objects.create(bank=bank, name=name.text, kind=name.kind)
    aliases = {key}
    if name.kind == Entity.Kind.PERSON:  # people are called by their first names
        aliases.add(key.split()[0])
    Alias.objects.bulk_create(Alias(bank=bank, entity=entity, key=alias) for alias in aliases)
    return entity
