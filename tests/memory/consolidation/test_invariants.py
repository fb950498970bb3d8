"""Whatever is done, in any order: beliefs stay true to their evidence, erased words go, and tags hold."""

import os

import pytest

from banks.models import Operation
from memory.models import Chunk, Memory, Posting
from tests.walk import Walk

SEEDS = int(os.environ.get("BELIEF_SEEDS", 1))
STEPS = 34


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
def test_beliefs_erasure_and_privacy_hold_after_every_step(bank, seed):
    walk = Walk(bank, seed)
    for step in walk.steps(STEPS):
        step()
        if Operation.objects.filter(status="pending").exists():  # also while its work still waits
            walk.assert_erased_and_private()
        bank.settle()
        walk.assert_erased_and_private(asking=True)
        assert_sound(bank)
    assert walk.erased and walk.private and walk.pinned and walk.shown
    assert bank.facts() and bank.observations()
