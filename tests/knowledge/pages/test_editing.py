import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.pages.splitting import split_blocks
from tests.mental_models import BEES, CAPTAIN, ROLLBACK, TUESDAY, Model, settle_review

NOTES = (
    "## Our  notes\r\nAsk *Ines*   first:\n\n* one\n    * nested\n* two\n\n\n|a|b|\n|-|-|\n|1|2|\n\n"
    "```\nx\n\ny\n```\n"
)
MARKDOWN = st.lists(
    st.sampled_from(["a", "b:", "# ", "- ", "1. ", "|", "```", "> ", " ", "\n", "\n\n", "\r", "\x0c"])
)


@given(MARKDOWN.map("".join).filter(str.strip))
def test_splitting_loses_no_character(text):
    assert "".join(block + gap for block, gap in split_blocks("x" + text)) == "x" + text


def test_a_written_model_is_exactly_its_text_and_a_refresh_only_proposes_additions(bank):
    model = Model.create(bank, content=NOTES, trigger={"refresh_after_consolidation": True})
    assert model["content"] == NOTES and not model["is_stale"]
    bank.learn(TUESDAY)
    [proposal] = model.reviews("proposal")
    assert model["content"] == NOTES and "approval" in model["stale_cause"]
    bank.assert_quotes(proposal["evidence"])
    settle_review(bank, proposal, "accept")
    assert model["content"].startswith(NOTES.rstrip()) and model.block("Tuesday")["pinned"]
    assert not model["is_stale"]


def test_an_edit_pins_only_what_it_changed_and_survives_every_refresh(bank):
    bank.learn(TUESDAY, CAPTAIN)
    page = Model.page(bank)
    was = page.block("captain")
    page.write(page["content"].replace("release captain", "release  captain (Ines)") + "\n\n" + NOTES)
    edited = page.block("captain")
    assert edited["pinned"] and edited["author"] == "owner" and not page.block("Tuesday")["pinned"]
    assert (edited["id"], edited["evidence"]) == (was["id"], was["evidence"])
    pinned = [each for each in page["blocks"] if each["pinned"]]
    bank.learn(ROLLBACK)
    page.refresh(mode="full")
    assert [each for each in page["blocks"] if each["pinned"]] == pinned
    assert page["content"].index("rolled back") < page["content"].index(NOTES)
    assert page["content"].count("captain") == 1


def test_sending_a_page_back_as_it_was_changes_nothing(bank):
    bank.learn(TUESDAY, CAPTAIN, "# Billing deploys\n\nBilling is deployed in steps:\n\n- Build\n- Ship\n")
    page = Model.page(bank)
    before = bank.get(page.path)
    assert "- Ship" in before["content"] and page.write(before["content"]) == before


def test_a_removed_block_stays_out_until_a_revision_with_it_is_restored(bank):
    bank.learn(TUESDAY, CAPTAIN)
    page = Model.page(bank)
    bank.delete(f"{page.path}/blocks/{page.block('captain')['id']}")
    bank.learn(CAPTAIN, ROLLBACK)
    page.refresh(mode="full")
    assert "captain" not in page["content"] and "rolled back" in page["content"]
    restored = bank.post(f"{page.path}/revisions/1/restore")
    assert restored["content"] == bank.get(f"{page.path}/revisions/1")["content"]
    page.refresh(mode="full")
    assert not page.block("captain")["pinned"] and "rolled back" in page["content"]


def test_restoring_brings_back_for_good_what_the_machine_took_out(bank):
    bank.learn(TUESDAY, document_id="d")
    page = Model.page(bank)
    bank.learn(BEES, document_id="d")
    bank.post(f"{page.path}/revisions/1/restore")
    page.refresh(mode="full")
    bank.patch(f"{page.path}/blocks/{page.block('Tuesday')['id']}", {"pinned": False})
    page.refresh(mode="full")
    assert "Tuesday" not in page["content"]
    assert bank.send("POST", f"{page.path}/revisions/99/restore").status_code == 404


def test_an_edit_of_an_old_revision_is_a_conflict_that_loses_neither_text(bank):
    model = Model.create(bank, content="Ask Ines.\n\nDeploys stop in August.")
    held = {"If-Match": bank.send("GET", model.path)["ETag"]}
    first = bank.send(
        "PATCH", model.path, {"content": "Ask Ines or Omar.\n\nDeploys stop in August."}, headers=held
    )
    second = {"content": "Ask Ines.\n\nDeploys stop in July.\n\nPage the captain.", "name": "Lost"}
    late = bank.send("PATCH", model.path, second, headers=held)
    [proposal] = model.reviews("proposal")
    assert (first.status_code, late.status_code) == (200, 409) and proposal["id"] in late.json()["detail"]
    assert (model["name"], model["content"]) == ("Deploys", first.json()["content"])
    settle_review(bank, proposal, "accept")
    assert model["content"] == "Ask Ines or Omar.\n\nDeploys stop in July.\n\nPage the captain."
    assert bank.send("PATCH", model.path, {"name": "A"}, headers={"If-Match": "soon"}).status_code == 400


def test_an_edit_of_one_block_is_late_only_if_that_block_has_changed(bank):
    model = Model.create(bank, content="Ask Ines.\n\nDeploys stop in August.")
    ines, august = (f"{model.path}/blocks/{each['id']}" for each in model["blocks"])
    bank.patch(ines, {"text": "Ask Omar.", "base_revision": 1})
    bank.patch(august, {"text": "Deploys stop in July.", "base_revision": 1})
    assert bank.send("PATCH", ines, {"text": "Ask Noor.", "base_revision": 1}).status_code == 409
    assert model.reviews("proposal")[0]["suggested_text"] == "Ask Noor.\n\nDeploys stop in July."


@pytest.mark.parametrize("known", [BEES, TUESDAY])
def test_a_model_that_a_person_writes_in_later_only_gets_proposals(bank, known):
    bank.learn(known)
    model = Model.create(bank, trigger={"refresh_after_consolidation": True})
    text = "\n\n".join([*(each["text"] for each in model["blocks"]), "Ask Ines."])
    model.write(text)
    bank.learn(CAPTAIN)
    assert model["content"] == text and "captain" in model.reviews("proposal")[0]["diff"]
    bank.delete(f"{model.path}/blocks/{model.block('Ines')['id']}")
    bank.learn(ROLLBACK)
    assert "rolled back" in model["content"]


def test_words_keep_their_evidence_when_blocks_are_split_and_joined(bank):
    bank.learn(TUESDAY, CAPTAIN, ROLLBACK)
    page = Model.page(bank)
    page.write(f"{TUESDAY} {CAPTAIN} {ROLLBACK}\n\nAsk Ines.")
    assert {each["quote"] for each in page.block("captain")["evidence"]} == {TUESDAY, CAPTAIN, ROLLBACK}
    page.write(f"{TUESDAY} {ROLLBACK}\n\nThey need the approval of the release captain, Omar.\n\nAsk Noor.")
    assert CAPTAIN in [each["quote"] for each in page.block("captain")["evidence"]]
    assert not page.block("Noor")["evidence"]
