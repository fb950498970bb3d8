"""An opinion's reasons have a column, which follows its text."""

from pathlib import Path

from hindsight_web.transfer.unpacking import unpack
from tests.beliefs import tables_with

JUDGEMENT, REASONS = "We should use PostgreSQL.", "It passed on QUINCE-41."


def form(bank, llm, judgement=JUDGEMENT):
    with llm.off():
        bank.learn("PostgreSQL passed our load test on QUINCE-41.", document_id="test")
    llm.on("reflect_search", "done")
    opinion = {"judgement": judgement, "reasons": REASONS, "sources_for": [1]}
    llm.on("reflect", {"answer": "Yes.", "opinion": opinion})
    [formed] = bank.post("/reflect", {"query": "Should we use PostgreSQL?"})["opinions"]
    return formed


def parts(bank):
    [opinion] = bank.get("/opinions")["items"]
    return opinion["text"], opinion["reasons"]


def test_a_judgement_may_hold_the_label_of_the_reasons(bank, llm):
    judgement = "We should use PostgreSQL. Reasons: against it are few."
    form(bank, llm, judgement)
    assert parts(bank) == (judgement, REASONS)


def test_a_correction_its_undoing_and_erasure_all_reach_the_reasons(bank, llm):
    path = f"/memories/{form(bank, llm)['id']}"
    bank.patch(path, {"text": f"{JUDGEMENT} Reasons: It is fast."})
    assert parts(bank) == (JUDGEMENT, "It is fast.")
    [ruling] = bank.get("/rulings")["items"]
    bank.post(f"/rulings/{ruling['id']}/undo")
    assert parts(bank) == (JUDGEMENT, REASONS)
    assert bank.get(f"{path}/history")[0]["text"].endswith(REASONS)
    bank.delete("/documents/test")
    bank.settle()
    assert not tables_with("QUINCE")


def test_the_reasons_of_an_older_archive_are_filled_in(api):
    with (Path(__file__).parents[1] / "releases/1.0.0/bank.zip").open("rb") as archive:
        row, _ = unpack(archive, None)
    assert parts(api(row.public_id)) == ("We should keep the depot.", "Parts arrive sooner.")
