"""A pinned block is challenged when a curator corrects or rejects what it rests on."""

import pytest

from tests.mental_models import BEES, QUESTION, TUESDAY, Model, settle_review

EDITED = "Billing is deployed every Tuesday, as a rule."
FRIDAY = "Billing is deployed every Friday."


def edited_page(bank, text=f"Ask Ines. {EDITED}", **fields):
    bank.learn(TUESDAY)
    page = Model.page(bank, **fields)
    bank.patch(f"{page.path}/blocks/{page.block('Tuesday')['id']}", {"text": text})
    return page


def rule(bank, kind="observation", **changes):
    [memory] = [it for it in bank.get(f"/memories/list?type={kind}")["items"] if "deployed" in it["text"]]
    bank.patch(f"/memories/{memory['id']}", changes)
    bank.settle()
    return memory["id"]


@pytest.mark.parametrize(
    ("ruled", "read"), [("observation", "observation"), ("world", "observation"), ("observation", "world")]
)
def test_a_correction_challenges_the_block_once(bank, ruled, read):
    page = edited_page(bank, trigger={"fact_types": [read]})
    rule(bank, ruled, text=FRIDAY)
    [challenge] = page.reviews("challenge")
    assert challenge["cause"] == "corrected" and FRIDAY in challenge["note"] and EDITED in page["content"]
    assert "Friday" in bank.post("/reflect", {"query": QUESTION})["text"]
    settle_review(bank, challenge, "accept")
    bank.learn(BEES)
    assert page.block("Ines")["text"] == f"Ask Ines. {FRIDAY}" and not page.reviews("challenge")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"{EDITED} Ask Ines.", "Ask Ines."),
        (f"- Ask Ines.\n- {EDITED}\n- Wait.", "- Ask Ines.\n- Wait."),
        (EDITED, ""),
    ],
)
def test_a_rejection_suggests_cutting_the_sentence(bank, text, left):
    page = edited_page(bank, text)
    rule(bank, state="invalidated")
    [challenge] = page.reviews("challenge")
    assert (challenge["cause"], challenge["suggested_text"]) == ("rejected", left)
    settle_review(bank, challenge, "accept")
    bank.learn(BEES)
    assert "Tuesday" not in page["content"] and not page.reviews("challenge")


def test_the_challenge_lapses_with_its_ruling_and_one_that_is_turned_down_is_not_raised_again(bank):
    page = edited_page(bank)
    memory_id = rule(bank, state="invalidated")
    assert page.reviews("challenge")
    bank.patch(f"/memories/{memory_id}", {"state": "valid"})
    bank.settle()
    assert not page.reviews("challenge")
    rule(bank, text=FRIDAY)
    settle_review(bank, page.reviews("challenge")[0], "reject")
    bank.learn(BEES)
    assert not page.reviews("challenge") and EDITED in page["content"]


def test_a_block_that_already_follows_the_correction_is_left_alone(bank):
    page = edited_page(bank, EDITED.replace("Tuesday", "Friday"))
    rule(bank, text=FRIDAY)
    assert page.block("Friday")["pinned"] and not page.reviews("challenge")
