"""The LLM writes and edits; facts and observations come from the local engine."""

import pytest
from django.db import connection

from banks.operations import runner
from knowledge.refresh.engines.llm.write import PURPOSE
from tests.knowledge.erasure.test_erasure import GATE, tables_with
from tests.llm import TOO_LONG, CutOff, refusing
from tests.mental_models import BEES, CAPTAIN, TUESDAY, Model

SOURCE = "| Billing site | Deploy day |\n|-|-|\n| Oslo | Monday |\n| Lima | Friday |"
TABLE = "| Billing site   | Deploy day |\n|:--|--:|\n| Oslo | Monday |\n| Lima | Friday |"
NESTED = "- Billing is deployed\n    - every  Tuesday"
FACTS_ONLY = {"fact_types": ["world"], "mode": "delta"}


def ids(request, *words, among="statements"):
    return [each["id"] for each in request.data.get(among, []) if any(word in each["text"] for word in words)]


def learn(bank, llm, *texts, **item):
    with llm.off():
        bank.learn(*texts, **item)


def edit(op, text="", block="", cites=("captain",)):
    def reply(request):
        target = [*ids(request, block, among="page"), block][0] if block else ""
        return {"edits": [{"op": op, "block": target, "text": text, "cites": ids(request, *cites)}]}

    return reply


def copying(*, passing_over="\0", leaving_out="\0"):
    """A writer that gives each statement a block of its own, but for those with these words."""

    def reply(request):
        left_out = ids(request, leaving_out)
        blocks = [
            {"text": each["text"], "cites": [each["id"]]}
            for each in request.data.get("statements", [])
            if each["id"] not in [*left_out, *ids(request, passing_over)]
        ]
        edits = [{"op": "add", "block": "", **block} for block in blocks]
        return {"blocks": blocks, "edits": edits, "left_out": left_out}

    return reply


@pytest.fixture
def model(bank, llm):
    learn(bank, llm, TUESDAY, SOURCE)
    text = f"{NESTED}\n\n## Sites\n\n{TABLE}"
    llm.on("Page", lambda request: {"blocks": [{"text": text, "cites": ids(request, "")}]})
    model = Model.create(bank, trigger=FACTS_ONLY)
    assert model["content"] == text
    return model


def test_each_block_cites_what_it_uses_and_an_edit_leaves_the_others_byte_identical(bank, llm, model):
    before = model["blocks"]
    assert [len(each["evidence"]) for each in before] == [1, 0, 2]
    learn(bank, llm, CAPTAIN)
    llm.on("PageEdits", edit("add", "The release captain approves billing deploys.", "Tuesday"))
    model.refresh()
    first, added, *rest = model["blocks"]
    assert [first, *rest] == before and [each["quote"] for each in added["evidence"]] == [CAPTAIN]
    assert [each["text"] for each in llm.asked("PageEdits")[0].data["statements"]] == [CAPTAIN]


def test_a_refresh_with_nothing_new_costs_no_call(bank, llm, model):
    model.refresh()
    learn(bank, llm, BEES)
    model.refresh()
    assert len(llm.asked(PURPOSE)) == 1 and model["revision"] == 1


def test_bad_replies_leave_the_last_good_revision(bank, llm, model):
    learn(bank, llm, CAPTAIN)
    before = model["blocks"]
    llm.on("support", refusing("Zoltan", "not need", "Nothing"))
    for reply in (
        edit("replace", CAPTAIN, "b99"),
        edit("replace", CAPTAIN, "Oslo"),
        edit("replace", "Nothing is known.", "Oslo"),
        edit("replace", TABLE.rpartition("\n")[0], "Oslo"),
        edit("remove", block="Oslo"),
        edit("add", "Billing deploys need the approval of the release captain, Zoltan."),
        edit("add", "Billing deploys do not need the approval of the release captain."),
        edit("add", TUESDAY, cites=()),
        {"edits": [{"op": "add", "block": "", "text": CAPTAIN, "cites": ["s99"]}]},
        "nothing known",
        CutOff('{"edits": ['),
    ):
        llm.on("PageEdits", reply)
        operation = bank.post(f"{model.path}/refresh")["operation_id"]
        runner.work()
        assert bank.get(f"/operations/{operation}")["error_message"]
        assert model["blocks"] == before and model["is_stale"] and model["last_refresh_failed_at"]
        bank.send("DELETE", f"/operations/{operation}")
    llm.on("Page", {"blocks": []})
    assert (
        bank.post(f"{model.path}/dry-run-refresh", {"mode": "full"})["outcome"]
        == "refresh_failed_empty_candidate"
    )


def test_a_pinned_block_cannot_be_edited_and_the_good_edit_beside_it_is_made(bank, llm, model):
    bank.patch(f"{model.path}/blocks/{model.block('Tuesday')['id']}", {"pinned": True})
    learn(bank, llm, CAPTAIN)
    both = (edit("replace", f"{TUESDAY} {CAPTAIN}", "Tuesday"), edit("add", CAPTAIN, "top"))
    llm.on("PageEdits", lambda request: {"edits": [each(request)["edits"][0] for each in both]})
    run = bank.post(f"{model.path}/dry-run-refresh")
    assert run["delta_operations"]["skipped"][0]["reason"] == "the block is pinned"
    assert run["preview_content"] == f"{CAPTAIN}\n\n{model['content']}" and run["usage"]["total_tokens"]


def test_a_block_whose_evidence_is_gone_goes_without_a_call(bank, llm):
    learn(bank, llm, TUESDAY, document_id="d")
    llm.on("Page", {"blocks": [{"text": f"## Days\n\n{TUESDAY}", "cites": ["s1"]}]})
    model = Model.create(bank, trigger=FACTS_ONLY)
    learn(bank, llm, BEES, document_id="d")
    model.refresh()
    assert model["content"] == "Nothing is known about this yet." and len(llm.asked(PURPOSE)) == 1


def test_a_prompt_that_is_too_long_is_sent_in_halves_and_nothing_is_lost(bank, llm):
    learn(
        bank, llm, *(f"Billing service {number} is deployed from rack {number}." for number in range(11, 21))
    )
    llm.on(PURPOSE, TOO_LONG, copying())
    assert Model.create(bank, trigger=FACTS_ONLY)["content"].count("rack") == 10
    assert [len(each.data["statements"]) for each in llm.asked(PURPOSE)] == [10, 5, 5]


def test_the_llm_judges_what_challenges_a_pinned_block(bank, llm):
    model = Model.create(bank, content="Billing is deployed by hand.")
    llm.on("*", 400)  # consolidation is not under test
    with llm.off():
        bank.retain("A robot took over the billing deploys.", CAPTAIN)
    llm.on(
        "challenge",
        lambda it: {"ids": [each["id"] for each in it.data["pairs"] if "robot" in each["statement"]]},
    )
    bank.patch(model.path, {"trigger": {"mode": "delta"}})
    runner.work()
    assert [each["suggested_text"] for each in model.reviews("challenge")] == [
        "A robot took over the billing deploys."
    ]


def test_a_source_that_is_erased_during_the_call_is_written_nowhere(transactional_db, api, llm):
    bank = api("gate")
    learn(bank, llm, "The gate code is 5582.", document_id="gate")

    def erase_then_reply(request):
        api("gate").delete("/documents/gate")
        connection.close()
        return {"blocks": [{"text": "The gate code is 5582.", "cites": ["s1"]}]}

    llm.on("Page", erase_then_reply)
    assert Model.page(bank, GATE)["content"] == "Nothing is known about this yet."
    assert llm.asked("Page") and not tables_with("5582")
