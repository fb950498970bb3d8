"""A pinned block, when its document gets a new edition."""

import pytest

from knowledge.models import MentalModel
from knowledge.refresh import model_checks
from tests.mental_models import Model, settle_review

RETRIES = "`--retries`: How often a request is tried. The default is 4."
WORKERS = "`--workers`: How many jobs run at once. The default is 12."
KIT = "Every van carries:\n\n- A first aid box\n- A tow rope\n- Two warning triangles"
STEPS = "To close up:\n\n1. Lock the gate\n2. Set the alarm\n3. Post the key"
CHECKS = (
    "Before a trip:\n\n- Check the pressure of every tyre, and do not forget the spare one under the floor.\n"
    "- Sign the log book that hangs beside the door of the office.\n"
    "- Tell the dispatcher which route you mean to take. She writes it on the board."
)
CODE = "To start the scanner, run:\n\n```\ncd scanner\n./scan --port 7\n```"
FUEL = "The vans take fuel from the Esso station.\nIt sells [red diesel](https://example.com/red) too."
RATES = "| Van | Rate |\n| --- | --- |\n| Small | £40 |\n| Large | £70 |"
HIRE = "Vans may be hired by the day. The deposit is £50."
TRAILERS = "Trailers need a tow bar. The deposit is £20."


def publish(bank, *blocks):
    text = "\n\n".join(["# Depot", "The depot is in York.", *blocks, "Dogs wait outside."])
    bank.learn(text, document_id="depot", metadata={"file_name": "depot.md"})


def pinned_page(bank, pinned, *others):
    publish(bank, *others, pinned)
    bank.post("/knowledge-base/suggestions/accept", {})
    bank.settle()
    page = Model(bank, MentalModel.objects.get().public_id)
    bank.patch(f"{page.path}/blocks/{page.block(pinned)['id']}", {"pinned": True})
    return page


def suggestions(page):
    return [review["suggested_text"] for review in page.reviews("challenge")]


@pytest.mark.parametrize(
    ("block", "old", "new"),
    [
        (HIRE, "£50", "£80"),
        (HIRE, "£50", "waived for staff"),
        ("- Small vans take 2 people. Ask first.\n- Large vans take 3 people. Ask first.", "2", "4"),
        (FUEL, "Esso", "Shell"),
        (KIT, "- A tow rope\n", ""),
        (KIT, "A tow rope", "A jack\n- A torch"),
        (
            KIT,
            "A tow rope",
            "A tow rope that is long enough to reach from the road to the far side of a ditch. Coil it.",
        ),
        (STEPS, "2. Set the alarm\n3.", "2."),
        (CHECKS, "- Sign the log book that hangs beside the door of the office.\n", ""),
        (CHECKS, "door of the office", "door of the garage"),
        (CODE, "--port 7", "--port 7 --quiet"),
        (CODE, "--port", "-port"),
        (RATES, "£70", "£75"),
        (RATES, "\n| Small | £40 |", ""),
    ],
)
def test_the_challenge_suggests_the_block_as_the_new_edition_has_it(bank, block, old, new):
    page, edition = pinned_page(bank, block), block.replace(old, new)
    before = page["content"]
    publish(bank, edition)
    assert suggestions(page) == [edition] and page["content"] == before
    settle_review(bank, page.reviews("challenge")[0], "accept")
    bank.settle()
    page.refresh()
    assert page["content"] == before.replace(block, edition) and not suggestions(page)


@pytest.mark.parametrize(
    ("neighbour", "block", "value", "other"), [(RETRIES, WORKERS, "12", "4"), (TRAILERS, HIRE, "50", "20")]
)
def test_a_neighbours_value_is_neither_suggested_nor_hidden(bank, neighbour, block, value, other):
    page = pinned_page(bank, block, neighbour)
    neighbour = neighbour.replace(other, "15")
    publish(bank, neighbour, block)
    assert not suggestions(page) and neighbour in page["content"]
    publish(bank, block.replace(value, "90"), neighbour.replace("15", "16"))
    assert suggestions(page) == [block.replace(value, "90")]
    assert neighbour.replace("15", "16") in page["content"]


def test_a_memo_about_another_option_raises_no_challenge(bank):
    page = pinned_page(bank, WORKERS, RETRIES)
    bank.learn("The default for --retries is now 6.")
    assert not suggestions(page)


def test_a_refresh_that_runs_before_the_challenge_leaves_the_new_sentence_out(bank, monkeypatch):
    page = pinned_page(bank, HIRE)
    monkeypatch.setattr(model_checks, "challenge_contradicted", lambda *_: True)
    publish(bank, HIRE.replace("£50", "waived for staff"))
    assert "waived" not in page["content"]


def test_a_persons_own_words_stay_in_the_suggestion(bank):
    page = pinned_page(bank, KIT)
    edited = KIT.replace("- A tow", "- A map of York\n- A tow")
    bank.patch(f"{page.path}/blocks/{page.block('rope')['id']}", {"text": edited})
    publish(bank, KIT.replace("- A tow rope\n", ""))
    assert suggestions(page) == [KIT.replace("- A tow rope\n", "") + "\n- A map of York"]


def test_a_removal_lapses_when_the_item_is_back_and_is_not_raised_again_once_rejected(bank):
    page, shorter = pinned_page(bank, CHECKS), CHECKS.rpartition("\n")[0]
    publish(bank, shorter)
    assert "no longer says" in page.reviews("challenge")[0]["note"]
    publish(bank, CHECKS)
    assert not suggestions(page)
    publish(bank, shorter)
    settle_review(bank, page.reviews("challenge")[0], "reject")
    publish(bank, shorter, HIRE)
    assert not suggestions(page) and CHECKS in page["content"]


def test_a_memo_that_repeats_a_sentence_of_the_block_does_not_double_it(bank):
    page = Model.create(bank, "Where is the depot?", content="The depot is in York. It has two gates.")
    bank.learn("The depot is now in Leeds. It has two gates.")
    assert suggestions(page) == ["The depot is now in Leeds. It has two gates."]


def test_two_changes_to_one_list_are_accepted_one_after_the_other(bank):
    page = pinned_page(bank, CHECKS)
    edition = CHECKS.rpartition("\n")[0].replace("office", "garage")
    publish(bank, edition)
    for _ in range(2):
        settle_review(bank, page.reviews("challenge")[0], "accept")
        bank.settle()
    assert page.block("garage")["text"] == edition and not suggestions(page)


def test_a_heading_stays_above_its_only_block_when_that_is_pinned(bank):
    text = f"# Depot\n\n## Trailers\n\n{TRAILERS}\n\n## Vans\n\n{HIRE}\n\n## Dogs\n\nDogs wait outside."
    bank.learn(text, document_id="depot")
    bank.post("/knowledge-base/suggestions/accept", {})
    bank.settle()
    page = Model(bank, MentalModel.objects.get().public_id)
    before = page["content"]
    bank.patch(f"{page.path}/blocks/{page.block(HIRE)['id']}", {"pinned": True})
    bank.learn(text.replace("outside", "inside"), document_id="depot")
    assert page["content"] == before.replace("outside", "inside")
    bank.learn(text.replace("£50", "£80"), document_id="depot")
    assert page["content"] == before
    bank.learn(text.replace("£50", "£80").replace("the day", "the week"), document_id="depot")
    assert page["content"] == before
