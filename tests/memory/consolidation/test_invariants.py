"""Random retains, replaces, rulings and deletes. In any order, beliefs stay true to their evidence."""

import os
import random

import pytest

from memory.models import Chunk, Memory, Posting
from tests.beliefs import tables_with

SEEDS = int(os.environ.get("BELIEF_SEEDS", 2))
STEPS = 25
PEOPLE = ["Ida", "Omar"]
PLAIN = ["{who} keeps bees.", "{who} plays chess.", "{who} lives in Oslo.", "{who} no longer keeps bees."]
MARKED = ["{who} keeps bees in {mark}.", "{who} lives in {mark}.", "{who} works at {mark}."]


class Walk:
    def __init__(self, bank, seed):
        self.bank, self.random = bank, random.Random(seed)
        self.marks = {}  # each is said once, and this is its document
        self.erased = []

    def sentence(self, document):
        who = self.random.choice(PEOPLE)
        if self.random.random() < 0.5:
            return self.random.choice(PLAIN).format(who=who)
        mark = "Z" + "".join(self.random.choice(letters) for letters in ["aiou", "klmrv"] * 3) + "th"
        self.marks[mark] = document
        return self.random.choice(MARKED).format(who=who, mark=mark)

    def retain(self):
        document = self.random.choice("abcde")
        self.bank.retain(
            " ".join(self.sentence(document) for _ in range(self.random.randint(1, 4))),
            document_id=document,
            update_mode=self.random.choice(["replace", "append"]),
            timestamp=f"2025-{self.random.randint(1, 12):02}-01",
            tags=self.random.choice([[], [], [], ["x", "y"]]),
            observation_scopes=self.random.choice(["combined", "per_tag", "shared"]),
            metadata={"authority": self.random.choice(["normal", "normal", "policy", "casual"])},
        )

    def pick(self, rows):
        return self.random.sample(rows, min(1, len(rows)))

    def rule(self):
        for memory in self.pick(self.bank.memories()):
            choices = [{"state": "invalidated"}, {"text": self.random.choice(PLAIN).format(who="Ida")}]
            if memory["type"] == "observation":
                choices += [{"pinned": True}, {"text": memory["text"].replace(".", ", we hear.")}]
            self.bank.patch(f"/memories/{memory['id']}", self.random.choice(choices))

    def undo(self):
        standing = [each for each in self.bank.get("/rulings")["items"] if not each["undone_at"]]
        for ruling in standing[:1]:
            self.bank.post(f"/rulings/{ruling['id']}/undo")

    def delete_document(self):
        for document in self.pick(self.bank.get("/documents")["items"]):
            self.bank.delete(f"/documents/{document['id']}")
            self.erased += [mark for mark, its in self.marks.items() if its == document["id"]]

    def delete_fact(self):
        for fact in self.pick(self.bank.facts()):
            self.bank.delete(f"/memories/{fact['id']}")
            self.erased += [mark for mark in self.marks if mark in fact["evidence"][0]["quote"]]

    def step(self):
        steps = [self.retain, self.rule, self.undo, self.delete_document, self.delete_fact]
        self.random.choices(steps, weights=[9, 4, 1, 2, 3])[0]()
        self.assert_forgotten()
        self.bank.settle()
        self.assert_forgotten()

    def assert_forgotten(self):
        if self.erased:
            assert not tables_with(f"({'|'.join(self.erased)})")


def assert_sound(bank):
    texts = {
        each["id"]: bank.document(each["id"])["original_text"] for each in bank.get("/documents")["items"]
    }
    for memory in bank.memories():
        assert memory["evidence"]
        for each in memory["evidence"]:
            assert texts[each["document_id"]][each["start"] : each["end"]] == each["quote"]
            assert "█" not in each["quote"]
    for belief in Memory.objects.valid().filter(type="observation"):
        rows = belief.evidence.filter(supports=True, fact__state="valid").order_by("fact")
        facts = [row.fact for row in rows.select_related("fact__chunk__part")]
        assert facts and not any(fact.chunk.part.is_retired for fact in facts)
        original = [
            fact
            for number, fact in enumerate(facts)
            if not any(fact.quote in (other.quote, other.text) for other in facts[:number])
        ]
        assert belief.proof_count == len({fact.chunk.part.document_id for fact in original})
        assert bool(belief.valid_until) == bool(
            belief.superseded_by and belief.superseded_by.state == "valid"
        )
        if not (belief.is_pinned or belief.profile_of_id):
            assert belief.text.partition(" (earlier:")[0].rstrip(".") + "." in [fact.text for fact in facts]
    for fact in Memory.objects.valid().filter(type="world"):
        homes = [row.belief for row in fact.backs.filter(supports=True, belief__profile_of=None)]
        assert homes and len({tuple(each.tags) for each in homes}) == len(homes)
        assert bool(fact.valid_until) == all(each.valid_until for each in homes)
    assert not Posting.objects.exclude(memory__state="valid").exists()
    assert not Chunk.objects.filter(is_extracted=False, part__is_retired=False).exists()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_beliefs_stay_true_to_their_evidence(bank, seed):
    walk = Walk(bank, seed)
    bank.create_page("People", "Where do Ida and Omar live, and what do they keep?")
    for _ in range(STEPS):
        walk.step()
        assert_sound(bank)
    assert walk.erased
