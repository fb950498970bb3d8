from django.db import IntegrityError

from banks import llm as gateway
from banks.operations import runner
from memory.consolidation import beliefs
from tests.beliefs import current, history, named, tables_with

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
    [request] = llm.asked("consolidation")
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
    assert not llm.asked("consolidation")
    llm.on("consolidation", opposing("bees", "bike", also=[99]))
    bank.learn("Noor sold her bike.")
    assert llm.asked("consolidation")
    assert current(bank) == ["Noor keeps bees.", "Noor sold her bike."]


def test_wording_that_invents_or_loses_something_is_refused(bank, llm):
    for number, text in enumerate(
        ["Noor keeps 12 hives in Leeds.", "Noor keeps hives.", "Noor has 12 hives."]
    ):
        llm.on("consolidation", merging(text, "12", "honey"))
        bank.learn("Noor keeps 12 hives.", "Noor sells honey from the hives at a market.", tags=[str(number)])
    assert len(llm.asked("consolidation")) == 3 and len(current(bank)) == 6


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
    assert len(llm.asked("consolidation")) == 2 and bank.observations() == before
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
    assert llm.asked("consolidation") and current(bank) == ["The gate code is typed on the keypad."]
    assert not tables_with("5582")
