import threading

import pytest
from django.db import IntegrityError

from banks import llm as gateway
from banks.operations import runner
from memory.consolidation import beliefs
from memory.models import RefusedText
from tests.beliefs import current, history, named, profile, tables_with
from tests.llm import DECLINED, refusing

TRAITS = ["Alice prefers Python.", "Alice dislikes verbose code.", "Alice recommends type hints in code."]
SUMMARY = "Alice prefers Python, dislikes verbose code and recommends type hints."


def ids(request, *words):
    shown = [each for it in request.data["statements"] for each in (*it.get("parts", []), it)]
    return [next(each["id"] for each in shown if word in each["text"]) for word in words]


def merging(text, *words, also=()):
    return lambda request: {"merges": [{"ids": [*ids(request, *words), *also], "text": text}]}


def opposing(*words, also=()):
    return lambda request: {"contradictions": [{"ids": [*ids(request, *words), *also]}]}


def generalise(bank, llm):
    llm.on("consolidation", merging(SUMMARY, "Python", "verbose", "hints"), {})
    for number, text in enumerate(TRAITS):
        bank.retain(text, document_id=str(number), timestamp="2025-01-01")
    bank.settle()


def test_related_facts_become_one_belief_under_the_mission(bank, llm):
    bank.put("", {"observations_mission": "Track {coding} habits"})
    generalise(bank, llm)
    [belief] = bank.observations()
    assert (belief["text"], belief["proof_count"]) == (SUMMARY, 3)
    assert sorted(each["quote"] for each in belief["evidence"]) == sorted(TRAITS)
    assert history(bank, belief)[-1]["cause"] == "merged"
    assert SUMMARY in bank.recalled("verbose code")
    [request] = llm.asked("Consolidation")
    assert request.data["mission"] == "Track {coding} habits" and "Alice" not in request.instructions


def test_when_one_part_of_a_summary_changes_the_rest_stand(bank, llm):
    generalise(bank, llm)
    llm.on("consolidation", opposing("Python", "Rust"), {})
    bank.learn("Alice prefers Rust.", timestamp="2025-06-01")
    assert sorted(current(bank)) == sorted(
        [*TRAITS[1:], "Alice prefers Rust (earlier: Alice prefers Python)."]
    )
    assert [each["text"] for each in bank.facts() if each["valid_until"]] == TRAITS[:1]


def test_a_summary_is_rebuilt_without_an_erased_source(bank, llm):
    generalise(bank, llm)
    bank.delete("/documents/1")
    assert not tables_with("verbose")
    bank.settle()
    assert sorted(current(bank)) == [TRAITS[0], TRAITS[2]]


def test_an_id_that_was_not_shown_voids_that_change(bank, llm):
    bank.learn("Noor keeps bees.", "Noor keeps bees.")
    assert not llm.asked("Consolidation")
    llm.on("consolidation", opposing("bees", "bike", also=[99]))
    bank.learn("Noor sold her bike.")
    assert llm.asked("Consolidation")
    assert current(bank) == ["Noor keeps bees.", "Noor sold her bike."]


HIVES = ["Noor keeps 12 hives.", "Noor sells honey from the hives at a market."]


@pytest.mark.parametrize(
    ("text", "wrong"), [("Noor keeps 12 hives in Leeds.", "Leeds"), ("Noor has 12 hives.", "honey")]
)
def test_wording_that_invents_or_loses_something_goes_back_once_and_is_recorded(bank, llm, text, wrong):
    llm.on("consolidation", merging(text, "12", "honey"))
    llm.on("support", refusing(wrong))
    bank.learn(*HIVES)
    [again] = llm.asked("Rewrites")
    assert current(bank) == HIVES and again.data["refused"][0]["reason"]
    assert [row.text for row in RefusedText.objects.all()] == [text]


def test_mended_wording_is_kept(bank, llm):
    mended = "Noor keeps 12 hives, and sells honey from the hives at a market."
    llm.on("consolidation", merging("Noor keeps 12 hives in Leeds.", "12", "honey"))
    llm.on("support", refusing("Leeds"))
    llm.on("Rewrites", {"texts": [{"id": 1, "text": mended}]})
    bank.learn(*HIVES)
    assert current(bank) == [mended] and not RefusedText.objects.exists()


def test_a_summary_is_held_against_a_statement_with_the_day_that_it_was_said(bank, llm):
    summary = "Die Ventile kamen am 16. Februar 2025 und sind in Ordnung."
    llm.on("consolidation", merging(summary, "kamen", "Ordnung"))
    said = ["Die Ventile kamen gestern.", "Die Ventile, die gestern ankamen, sind in Ordnung."]
    bank.learn(*said, timestamp="2025-02-17")
    judging = llm.asked("support")[-1]
    [claim] = [each for each in judging.data["claims"] if each["text"] == said[1]]
    source = judging.data["sources"][claim["sources"][0] - 1]["text"]
    assert "2025-02-17" in source and summary in source and current(bank) == [summary]


def test_the_model_is_told_when_and_by_whom_and_with_what_authority(bank, llm):
    llm.on("consolidation", {})
    bank.put("", {"llm_output_language": "German"})
    bank.learn(
        "Refunds need a receipt.", timestamp="2025-01-01T23:30:00-05:00", metadata={"authority": "policy"}
    )
    bank.learn(
        '[{"role": "user", "name": "Ola", "content": "Refunds are slow."}]', timestamp="2025-06-01T10:00:00Z"
    )
    [request] = llm.asked("Consolidation")
    rule, remark = request.data["statements"]
    assert (rule["said_on"], rule["authority"], request.data["language"]) == (
        "2025-01-01",
        "policy",
        "German",
    )
    assert (remark["said_on"], remark["said_by"], remark["new"]) == ("2025-06-01", "Ola", True)


def test_a_statement_that_is_only_partly_outdated_stands(bank, llm):
    bank.learn("Noor lives in Hull and keeps bees.", timestamp="2025-01-01")
    llm.on("consolidation", {"contradictions": [{"ids": [1, 2], "extent": "part"}]})
    bank.learn("Noor lives in York.", timestamp="2025-06-01")
    [conflict] = bank.get(f"/memories/{named(bank.observations(), 'Hull')['id']}/conflicts")["items"]
    assert len(current(bank)) == 2 and conflict["kept"] == "both"


def test_a_fact_that_the_provider_declines_holds_up_no_other(bank, llm):
    def reply(request):
        return (
            DECLINED if "poison" in request.text else merging(SUMMARY, "Python", "verbose", "hints")(request)
        )

    llm.on("consolidation", {})
    bank.learn(*TRAITS[:2], "The shed is full of rats.")
    llm.on("consolidation", reply)
    bank.learn("The rats in the shed ate poison.", TRAITS[2])
    assert sorted(current(bank)) == [SUMMARY, "The rats in the shed ate poison.", "The shed is full of rats."]
    assert [each["text"] for each in bank.memories("consolidation_state=failed")] == [
        "The rats in the shed ate poison."
    ]
    assert "poison" in RefusedText.objects.get().sources[0]


@pytest.mark.django_db(transaction=True)
def test_scopes_are_consolidated_side_by_side(bank, llm, settings):
    settings.LLM_CONCURRENCY, both = 2, threading.Barrier(2, timeout=30)

    def reply(request):
        both.wait()
        return merging(SUMMARY, "Python", "verbose", "hints")(request)

    llm.on("consolidation", reply)
    for tag in "ab":
        bank.retain(*TRAITS, tags=[tag])
    bank.settle()
    assert current(bank) == [SUMMARY, SUMMARY]


def test_the_model_words_a_profile_and_it_follows_erasure(bank, llm):
    def reply(request):
        said = {"Ida, an Oslo engineer, works at Telia.": ("Oslo", "Telia"), "Ida keeps wasps.": ("bees",)}
        return {"sentences": [{"text": text, "ids": ids(request, *words)} for text, words in said.items()]}

    llm.on("consolidation", {})
    llm.on("Profile", reply, {})
    llm.on("support", refusing("wasps"))
    facts = ["Ida keeps bees.", "Ida lives in Oslo.", "Ida is an engineer at Telia.", "Ida rows."]
    bank.learn(*facts, "Ida owns a boat.", "Ida plays chess.")
    assert profile(bank, "Ida") == "Ida keeps bees. Ida, an Oslo engineer, works at Telia."
    assert [row.text for row in RefusedText.objects.all()] == ["Ida keeps wasps."]
    bank.learn("The depot is shut.")
    assert len(llm.asked("Profile")) == 1
    bank.delete(f"/memories/{named(bank.facts(), 'Telia')['id']}")
    assert not tables_with("Telia") and "Ida lives in Oslo." in profile(bank, "Ida")


def test_a_merge_that_fails_halfway_changes_nothing(bank, llm, monkeypatch):
    llm.on("consolidation", {})
    bank.learn(*TRAITS[:2])
    before = bank.observations()

    def fail(*_):
        raise IntegrityError

    monkeypatch.setattr(beliefs, "reword", fail)  # by then the two old beliefs have been made one
    llm.on("consolidation", merging(SUMMARY, "Python", "verbose", "hints"))
    bank.retain(TRAITS[2])
    runner.work()
    assert len(llm.asked("Consolidation")) == 2 and bank.observations() == before
    assert bank.get("/stats")["pending_consolidation"] == 1


def test_the_model_cannot_put_a_remark_above_a_policy(bank, llm):
    bank.learn("Refunds need a receipt.", metadata={"authority": "policy"})
    llm.on("consolidation", opposing("receipt", "nothing"))
    bank.learn("Refunds need nothing at all.", metadata={"authority": "casual"})
    assert len(current(bank)) == 2
    [conflict] = bank.get(f"/memories/{named(bank.observations(), 'receipt')['id']}/conflicts")["items"]
    assert conflict["kept"] is None


def test_after_a_bad_reply_the_local_engine_stands_in_until_recovery(bank, llm):
    llm.on("consolidation", "I cannot help with that.")
    bank.learn(*TRAITS)
    assert current(bank) == TRAITS
    assert bank.get("/stats")["failed_consolidation"] == len(bank.memories("consolidation_state=failed")) == 2
    llm.on("consolidation", merging(SUMMARY, "Python", "verbose", "hints"), {})
    assert bank.post("/consolidation/recover") == {"retried_count": 2}
    bank.settle()
    assert current(bank) == [SUMMARY] and bank.get("/stats")["failed_consolidation"] == 0


def test_a_document_deleted_during_a_model_call_leaves_no_trace(bank, llm, monkeypatch):
    with llm.off():
        bank.learn("The gate code is 5582.", document_id="gate")
        page = bank.create_page("Gate", "What is the gate code?")
    assert "5582" in bank.page(page)["body"]
    ask = gateway.ask

    def ask_and_delete(row, purpose, *rest):
        reply = ask(row, purpose, *rest)
        if purpose == "consolidation":
            bank.delete("/documents/gate")
        return reply

    monkeypatch.setattr(gateway, "ask", ask_and_delete)
    llm.on("consolidation", merging("The gate code is 5582, typed on the keypad.", "5582", "keypad"))
    llm.on("*", {})
    bank.retain("The gate code is typed on the keypad.")
    runner.work()
    assert {each["status"] for each in bank.get("/operations?type=consolidation")["operations"]} == {
        "completed"
    }
    assert llm.asked("Consolidation") and current(bank) == ["The gate code is typed on the keypad."]
    assert not tables_with("5582")
