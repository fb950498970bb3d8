"""Large banks, written straight into the database: retaining and consolidating them would take hours.

Each fact joins the first half of one real fact to the second half of another, and has the mean of their
vectors. So a word or a name is as frequent as in the real ones, and a hundred times the facts have it a
hundred times as often.
"""

import random
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import numpy as np
from django.db import connection

from banks.banks import ensure_bank
from memory import index
from memory.entities.name_matching import key_of
from memory.models import Alias, Chunk, Document, Entity, Evidence, Fact, Memory, Mention, Part
from memory.models.memories import DEFAULT_DIMENSIONS, vector_index
from memory.text.terms import terms_of

IN_A_DOCUMENT = 50
IN_A_CHUNK = 10
TAGGED_DOCUMENTS = 4
NARROW = "narrow"
BEGINNING, PERIOD = datetime(2019, 1, 1, tzinfo=UTC), timedelta(days=5 * 365)


@contextmanager
def index_built_afterwards():
    vectors = vector_index(DEFAULT_DIMENSIONS)
    with connection.schema_editor() as editor:
        editor.remove_index(Memory, vectors)
    yield
    with connection.schema_editor() as editor:
        editor.execute("SET LOCAL maintenance_work_mem = '1GB'")
        editor.add_index(Memory, vectors)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


class Filling:
    def __init__(self, name, sources):
        self.bank, self.chance = ensure_bank(name), random.Random(1)
        self.real = list(
            Fact.objects.filter(bank__public_id__in=sources).prefetch_related("mentions__entity")
        )
        kinds = {each.entity.name: each.entity.kind for fact in self.real for each in fact.mentions.all()}
        made = Entity.objects.bulk_create(Entity(bank=self.bank, name=it, kind=kinds[it]) for it in kinds)
        Alias.objects.bulk_create(Alias(bank=self.bank, entity=each, key=key_of(each.name)) for each in made)
        self.entities = {each.name: each for each in made}

    def fill(self, facts):
        documents = facts // IN_A_DOCUMENT
        for number in range(documents):
            tags = [NARROW] if number % (documents // TAGGED_DOCUMENTS) == 0 else []
            self._document(str(number), BEGINNING + PERIOD * number / documents, tags)

    def _document(self, name, time, tags):
        of_bank = {"bank": self.bank}
        document = Document.objects.create(**of_bank, public_id=name)
        part = Part.objects.create(**of_bank, document=document, start=0, length=0, timestamp=time, tags=tags)
        chunks = [
            Chunk(**of_bank, part=part, position=position, start=0, is_extracted=True)
            for position in range(IN_A_DOCUMENT // IN_A_CHUNK)
        ]
        pairs = [self.chance.sample(self.real, 2) for _ in range(IN_A_DOCUMENT)]
        common = [self._blend(*pair, time) | of_bank | {"tags": tags} for pair in pairs]
        facts = []
        for place, ((first, _), fields) in enumerate(zip(pairs, common, strict=True)):
            chunk = chunks[place // IN_A_CHUNK]
            start, chunk.text = len(chunk.text), f"{chunk.text}{fields['text']}\n"
            own = {"chunk": chunk, "start": start, "end": len(chunk.text) - 1, "consolidated_at": time}
            facts.append(Memory(**fields, **own, type=first.type, speaker=first.speaker))
        lasting = [place for place, fact in enumerate(facts) if fact.is_lasting]
        beliefs = [Memory(**common[place], type=Memory.Type.OBSERVATION) for place in lasting]
        Chunk.objects.bulk_create(chunks)
        memories = Memory.objects.bulk_create([*facts, *beliefs])
        index.add(memories)
        Evidence.objects.bulk_create(
            Evidence(**of_bank, belief=belief, fact=facts[place])
            for belief, place in zip(beliefs, lasting, strict=True)
        )
        Mention.objects.bulk_create(
            Mention(**of_bank, memory=memory, entity=self.entities[name], name=name)
            for memory, place in zip(memories, [*range(IN_A_DOCUMENT), *lasting], strict=True)
            for name in {each.entity.name for each in pairs[place][0].mentions.all()}
        )

    def _blend(self, first, second, time):
        head, tail = first.text.split(), second.text.split()
        text = " ".join(head[: len(head) // 2 + 1] + tail[len(tail) // 2 :])
        vector = np.add(first.embedding, second.embedding)
        occurred = time - timedelta(days=self.chance.randrange(30)) if first.occurred_start else None
        return {
            "text": text,
            "embedding": (vector / np.linalg.norm(vector)).tolist(),
            "token_count": (first.token_count + second.token_count) // 2,
            "term_count": len(terms_of(text)),
            "is_lasting": first.is_lasting,
            "mentioned_at": time,
            "occurred_start": occurred,
            "occurred_end": occurred,
            "changed": 0,
        }
