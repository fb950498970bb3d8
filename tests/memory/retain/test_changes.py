from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from banks.operations import runner
from tests.api import FACTS

STUDIO = """# Kiln

The kiln is fired on Fridays.

# Clay

Clay is kept in the cellar. Aprons hang by the door.
"""


def ids(bank):
    return {fact["text"]: fact["id"] for fact in bank.facts()}


def history(bank, name):
    events = bank.get(f"/documents/{name}/history")["items"][::-1]
    return [(each["kind"], each["facts_added"], each["facts_removed"]) for each in events]


def test_reprocessing_keeps_the_ids_of_facts_that_are_said_again(bank):
    bank.learn(STUDIO, document_id="s")
    before, beliefs = ids(bank), [each["id"] for each in bank.observations()]
    assert bank.post("/documents/s/reprocess")["items_count"] == 1
    bank.settle()
    assert (ids(bank), [each["id"] for each in bank.observations()]) == (before, beliefs)
    assert "cellar" in bank.recalled("cellar", types=FACTS)[0]
    bank.put("", {"retain_extraction_mode": "verbatim"})
    bank.post("/documents/s/reprocess")
    bank.settle()
    assert len(ids(bank)) == 2 and len(ids(bank).items() & before.items()) == 1
    assert history(bank, "s") == [("retain", 3, 0), ("reprocess", 0, 0), ("reprocess", 1, 2)]


def test_facts_stay_in_recall_while_a_reprocess_waits_for_the_model(bank, llm):
    with llm.off():
        bank.learn(STUDIO, document_id="s")
    before = ids(bank)
    llm.on("retain", 401)
    bank.post("/documents/s/reprocess")
    runner.work()
    assert llm.requests and ids(bank) == before


def test_retagging_moves_facts_beliefs_and_history_and_extracts_nothing(bank):
    bank.learn(f"{STUDIO}\nThe key is under the mat.", document_id="s", tags=["site:s"])
    key = ids(bank)["Clay: The key is under the mat."]
    bank.learn(STUDIO, document_id="s", tags=["site:s"])
    before = ids(bank)
    for _ in range(2):
        bank.patch("/documents/s", {"tags": ["site:t"]})
    bank.settle()
    assert (ids(bank), bank.document("s")["tags"]) == (before, ["site:t"])
    assert not bank.recall("kiln", tags=["site:s"], tags_match="any_strict")
    assert bank.recall("kiln", types=["observation"], tags=["site:t"], tags_match="any_strict")
    assert bank.get(f"/memories/{key}")["tags"] == ["site:t"]
    assert history(bank, "s") == [("retain", 4, 0), ("retain", 0, 1), ("retag", 0, 0)]
    assert bank.send("PATCH", "/documents/s", {}).status_code == 400


def test_chunks_are_readable_and_make_up_the_text(bank):
    bank.retain(STUDIO, document_id="a/b")
    chunks = bank.get("/documents/a%2Fb/chunks")["items"]
    assert "".join(chunk["chunk_text"] for chunk in chunks) == STUDIO
    assert [chunk["chunk_index"] for chunk in chunks] == [0, 1]
    assert bank.client.get(f"/v1/default/chunks/{chunks[1]['chunk_id']}").json() == chunks[1]


def test_a_document_may_be_named_like_a_route(bank):
    bank.retain(STUDIO, document_id="team/history")
    assert bank.document("team/history")["original_text"] == STUDIO
    assert history(bank, "team/history") == [("retain", 3, 0)]
    assert bank.delete("/documents/team/history")["memory_units_deleted"] == 3


def test_only_changed_chunks_reach_the_model(bank, llm):
    bank.retain(STUDIO, document_id="s")
    llm.requests.clear()
    bank.retain(STUDIO, document_id="s", tags=["new"])
    bank.retain(STUDIO.replace("Fridays", "Mondays"), document_id="s")
    bank.retain("The wheel is broken.", document_id="s", update_mode="append")
    assert [each.data["text"] for each in llm.requests] == [
        "The kiln is fired on Mondays.",
        "The wheel is broken.",
    ]


def test_the_200th_append_takes_the_queries_of_the_second(bank):
    def append():
        with CaptureQueriesContext(connection) as queries:
            bank.retain("The tide came in.", document_id="log", update_mode="append")
        return len(queries)

    append()
    second = append()
    bank.retain(*["The tide went out."] * 197, document_id="log", update_mode="append")
    connection.queries_log.clear()
    assert append() == second


@pytest.mark.django_db(transaction=True)
def test_eight_appends_at_once_all_arrive_and_each_is_read_once(api, llm):
    def append(number):
        try:
            api("log").retain(f"The code word is PLUM-{number}17.", document_id="d", update_mode="append")
        finally:
            connection.close()

    list(ThreadPoolExecutor(8).map(append, range(8)))
    bank = api("log")
    assert all(f"PLUM-{number}17" in bank.recalled(f"PLUM-{number}17")[0] for number in range(8))
    assert len(llm.asked("retain")) == 8
    bank.assert_quotes([fact["evidence"][0] for fact in bank.facts()])


def test_every_code_word_of_a_long_document_is_found(bank):
    filler = (
        f"The survey went {'on' * 990}"  # one long word: the length is what counts, and it is quick to parse
    )
    bank.retain("\n\n".join(f"{filler} and ended. The code word is FIG-{number}9." for number in range(75)))
    text = " ".join(fact["text"] for fact in bank.facts())
    assert all(f"FIG-{number}9." in text for number in range(75))
    assert all(f"FIG-{number}9" in bank.recalled(f"FIG-{number}9")[0] for number in (0, 37, 74))


def test_rulings_and_erasures_stand_when_another_engine_reprocesses(bank, llm):
    bank.put("", {"enable_observations": False})
    with llm.off():
        bank.learn(f"{STUDIO}\nThe gate code is 5582.", document_id="s")
    kiln, cellar, _, code = ids(bank).values()
    bank.patch(f"/memories/{kiln}", {"text": "The kiln is fired on Mondays."})
    bank.patch(f"/memories/{cellar}", {"state": "invalidated"})
    bank.delete(f"/memories/{code}")
    llm.on(
        "retain", lambda request: {"facts": [{"quote": request.data["text"], "fact": request.data["text"]}]}
    )
    bank.post("/documents/s/reprocess")
    bank.settle()
    recalled = bank.recalled("kiln clay aprons gate", types=FACTS)
    assert sorted(recalled) == ["Clay: Aprons hang by the door.", "The kiln is fired on Mondays."]
    assert llm.requests and not any("5582" in request.text for request in llm.requests)
    assert [kind for kind, *_ in history(bank, "s")] == [
        "retain",
        "fact_edited",
        "fact_invalidated",
        "reprocess",
    ]


def test_the_context_tells_a_model_who_speaks(bank, llm):
    bank.put("", {"name": "Marlow"})
    llm.on("retain", {"facts": [{"quote": "I fixed the kiln.", "fact": "Marlow fixed the kiln."}]})
    bank.retain("I fixed the kiln.", context="Marlow is speaking")
    assert [(fact["text"], fact["fact_type"]) for fact in bank.facts()] == [
        ("Marlow fixed the kiln.", "experience")
    ]
