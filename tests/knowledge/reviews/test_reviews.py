import pytest

from tests.mental_models import BEES, CAPTAIN, ROLLBACK, TUESDAY, Model, settle_review

DEPOT = "Where is the depot?"
WRITTEN = "Parcels leave at noon. The depot is in York. Ask Ines for the keys."
MOVED = "The depot is now in Leeds."


def test_newer_evidence_challenges_a_pinned_block_whatever_the_trigger(bank):
    model = Model.create(bank, DEPOT, content=WRITTEN)
    bank.learn(BEES, "The depot is in York.", "The depot has a canteen.")
    assert not model.reviews("challenge")
    bank.learn(MOVED)
    [challenge] = model.reviews("challenge")
    assert model["content"] == challenge["text"] == WRITTEN
    assert [each["quote"] for each in challenge["evidence"]] == [MOVED]
    settle_review(bank, challenge, "accept")
    assert model["content"] == f"Parcels leave at noon. {MOVED} Ask Ines for the keys."
    assert model.block("Leeds")["pinned"] and model.block("Leeds")["evidence"] == challenge["evidence"]
    assert bank.send("POST", f"/reviews/{challenge['id']}/reject").status_code == 409


def test_a_rejected_challenge_is_not_raised_again_and_its_words_stay_off_the_page(bank):
    page = Model.page(bank, DEPOT, content=WRITTEN)
    bank.learn(MOVED)
    settle_review(bank, page.reviews("challenge")[0], "reject")
    bank.learn(MOVED, document_id="again")
    assert not page.reviews("challenge") and page["content"] == WRITTEN


@pytest.mark.parametrize("change", ["edit", "retract"])
def test_a_challenge_lapses_when_either_side_changes(bank, change):
    model = Model.create(bank, DEPOT, content=WRITTEN)
    bank.learn(MOVED, document_id="d")
    assert model.reviews("challenge")
    model.write("The depot is in Leeds.") if change == "edit" else bank.learn(BEES, document_id="d")
    assert not model.reviews("challenge")


def test_a_changed_row_challenges_a_pinned_table(bank):
    table = "| Site | Subnet |\n| --- | --- |\n| Test | 10.9.0.0 |\n| Staging | 10.2.0.0 |"
    model = Model.create(bank, "Which subnets do the sites have?", content=table)
    bank.learn(table.replace("10.2.", "10.12."))
    assert [each["suggested_text"] for each in model.reviews("challenge")] == [
        table.replace("10.2.", "10.12.")
    ]


def test_a_page_that_needs_approval_has_one_proposal_at_a_time(bank):
    bank.learn(TUESDAY)
    page = Model.page(bank)
    bank.patch(page.path, {"needs_approval": True})
    bank.learn(CAPTAIN)
    bank.learn(ROLLBACK)
    [proposal] = page.reviews("proposal")
    assert "captain" in proposal["diff"] and "captain" not in page["content"]
    page.write(page["content"] + "\n\nAsk Ines.")
    settle_review(bank, proposal, "accept")
    assert all(word in page["content"] for word in ("Tuesday", "captain", "rolled back", "Ines"))
    assert page["revision"] == 3 and not page["is_stale"]


def test_what_was_rejected_is_not_proposed_again(bank):
    page = Model.page(bank, needs_approval=True)
    bank.learn(CAPTAIN)
    settle_review(bank, page.reviews("proposal")[0], "reject")
    bank.learn(TUESDAY)
    suggested = page.reviews("proposal")[0]["suggested_text"]
    assert "Tuesday" in suggested and "captain" not in suggested


def test_a_flag_waits_until_a_curator_settles_it(bank):
    bank.learn(TUESDAY)
    page = Model.page(bank)
    flag = bank.post(
        "/reviews", {"mental_model_id": page.id, "block_id": page.block("Tuesday")["id"], "note": "Old?"}
    )
    assert page.reviews("flag") == [flag]
    settle_review(bank, flag, "accept", text="Billing ships daily.")
    assert page["content"] == "Billing ships daily." and not page.reviews("flag")
    assert bank.send("POST", "/reviews/nonsense/accept").status_code == 404


def test_a_review_is_as_private_as_its_evidence(bank):
    Model.create(bank, DEPOT, content=WRITTEN)
    Model.page(bank, needs_approval=True)
    bank.learn(MOVED, TUESDAY, tags=["user:b"])
    assert [bank.get(f"/reviews?tags=user:{user}")["total"] for user in "ab"] == [0, 2]


def test_a_conflict_between_observations_is_listed_and_settled(bank):
    Model.page(bank, needs_approval=True, content="Ask Ines.")
    for place in ("York", "Leeds"):
        bank.learn(f"The depot is in {place}.", TUESDAY, timestamp="2025-03-01")
    assert [each["kind"] for each in bank.get("/reviews")["items"]] == ["proposal", "conflict"]
    [conflict] = bank.get("/reviews?offset=1")["items"]
    bank.assert_quotes(conflict["standing"]["evidence"] + conflict["contrary"]["evidence"])
    assert settle_review(bank, conflict, "settle", keep="contrary")["outcome"] == "contrary"
    assert bank.get("/reviews?kind=conflict")["total"] == 0


def test_a_curator_edits_a_proposal_and_what_they_leave_out_stays_out(bank):
    page = Model.page(bank, needs_approval=True)
    bank.learn(TUESDAY, CAPTAIN, ROLLBACK)
    text = f"{TUESDAY}\n\n- {CAPTAIN[:-1]}, Ines."
    settle_review(bank, page.reviews("proposal")[0], "accept", text=text)
    page.refresh(mode="full")
    assert page["content"] == text and not page.reviews("proposal")
    assert page.block("Ines")["pinned"] and not page.block("Tuesday")["pinned"]
    assert [each["quote"] for each in page.block("Ines")["evidence"]] == [CAPTAIN]


def test_a_text_for_a_review_that_is_out_of_date_loses_neither_side(bank):
    model = Model.create(bank, DEPOT, content=WRITTEN)
    bank.learn(MOVED)
    [challenge] = model.reviews("challenge")
    model.write(WRITTEN.replace("noon", "one"))
    late = {"text": WRITTEN.replace("York", "Leeds"), "base_revision": 1}
    assert bank.send("POST", f"/reviews/{challenge['id']}/accept", late).status_code == 409
    assert "at one" in model["content"] and model.reviews("challenge")
    assert model.reviews("proposal")[0]["suggested_text"] == late["text"]
