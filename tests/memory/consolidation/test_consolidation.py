import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.models import Memory
from tests.beliefs import current, history, tables_with


def test_a_lone_fact_backs_an_observation_of_its_own(bank):
    bank.learn("Noor keeps bees.")
    [observation], [fact] = bank.observations(), bank.facts()
    assert (observation["text"], observation["proof_count"]) == ("Noor keeps bees.", 1)
    assert observation["source_memory_ids"] == [fact["id"]]


def test_overlapping_facts_become_one_observation_with_quotes_and_history(bank):
    bank.learn("Noor keeps bees.")
    bank.learn("Noor keeps bees on the roof.")
    [observation] = bank.observations()
    assert (observation["text"], observation["proof_count"]) == ("Noor keeps bees on the roof.", 2)
    assert len(observation["evidence"]) == 2
    bank.assert_quotes(observation["evidence"])
    history = bank.get(f"/memories/{observation['id']}/history")
    assert [(each["cause"], each["previous_text"]) for each in history] == [
        ("refined", "Noor keeps bees."),
        ("created", ""),
    ]


def test_the_same_text_twice_is_one_proof(bank):
    bank.learn("Noor keeps bees.", "Noor keeps bees.")
    assert [each["proof_count"] for each in bank.observations()] == [1]


@pytest.mark.parametrize(
    "pair",
    [
        ("Noor likes hiking.", "Noor likes chess."),
        ("Invoice 7741 is paid.", "Invoice 7742 is paid."),
        ("Sign in at login.staging.example.org.", "Sign in at login.production.example.org."),
        ("Noor manages Omar.", "Omar manages Noor."),
        ("We should consider renting a van.", "We are renting a van."),
    ],
)
def test_statements_that_differ_both_stand(bank, pair):
    bank.learn(*pair)
    assert tuple(each["text"] for each in bank.observations()) == pair


@pytest.mark.parametrize(
    ("scopes", "tags"),
    [
        (None, [["a", "b"]]),
        ("per_tag", [["a"], ["b"]]),
        ("all_combinations", [["a"], ["a", "b"], ["b"]]),
        ("shared", [[]]),
        ([["c"]], [["c"]]),
    ],
)
def test_facts_are_consolidated_under_the_tags_asked_for(bank, scopes, tags):
    bank.learn("Noor keeps bees.", tags=["b", "a"], observation_scopes=scopes)
    assert sorted(each["tags"] for each in bank.observations()) == tags


def test_nothing_stays_under_a_tag_that_a_document_dropped(bank):
    bank.learn("Noor keeps bees.", document_id="d", tags=["site:s"])
    bank.learn("Noor keeps bees.", document_id="d", tags=["site:t"])
    assert [each["tags"] for each in bank.memories()] == [["site:t"]] * 2


def test_an_observation_falls_back_on_the_evidence_that_is_left(bank):
    bank.learn("Noor keeps bees.")
    bank.learn("Noor keeps bees on the roof.", document_id="roof")
    bank.delete("/documents/roof")
    [observation] = bank.observations()
    assert (observation["text"], observation["proof_count"]) == ("Noor keeps bees.", 1)
    assert "roof" not in str(bank.get(f"/memories/{observation['id']}/history"))


def test_observations_that_a_new_fact_joins_up_become_one(bank):
    bank.learn("Noor keeps bees on the roof.", "Noor keeps bees with Omar.")
    bank.learn("Noor keeps bees on the roof with Omar.")
    [observation] = bank.observations()
    assert (observation["text"], observation["proof_count"]) == ("Noor keeps bees on the roof with Omar.", 3)
    assert [each["cause"] for each in history(bank, observation)] == ["created", "created", "merged"]


def test_two_details_of_one_belief_are_both_kept(bank):
    bank.learn("Noor keeps bees.", "Noor keeps bees on the roof.", "Noor keeps bees with Omar.")
    assert current(bank) == ["Noor keeps bees on the roof.", "Noor keeps bees with Omar."]


@pytest.mark.parametrize("document", ["chat", None])
def test_a_transcript_that_is_retained_whole_at_each_turn_does_not_snowball(bank, document):
    things = "bees hens goats ducks pigeons rabbits ferrets llamas geese snails".split()
    said = []
    for thing in things:
        recalled = "\n".join(f"- {text}" for text in bank.recalled("What does Noor keep?"))
        said += [f"Noor: I keep {thing}.", "Omar: Thanks!"]
        block = f"<hindsight_memories>\n{recalled}\n</hindsight_memories>"
        bank.learn("\n".join([*said, block]), document_id=document)
    assert [(each["text"], each["proof_count"]) for each in bank.observations()] == [
        (f"Noor keeps {thing}.", 1) for thing in things
    ]
    assert len(bank.facts()) == 10


def test_a_tag_that_is_patched_away_leaves_nothing_behind_and_the_same_tags_cost_nothing(bank, llm):
    llm.on("consolidation", {})
    facts = "Ida keeps bees. Ida plays chess. Ida lives in Oslo. Ida owns a boat. Ida speaks Thai."
    bank.learn(facts, document_id="d", tags=["site:s", "site:t"], observation_scopes="per_tag")
    assert Memory.objects.filter(tags=["site:s"], profile_of__isnull=False).exists()
    bank.patch("/documents/d", {"tags": ["site:t"]})
    bank.settle()
    assert not tables_with("site:s")
    calls = len(llm.requests)
    bank.patch("/documents/d", {"tags": ["site:t"]})
    bank.learn(facts, document_id="d", tags=["site:t"], observation_scopes="per_tag")
    assert len(llm.requests) == calls


def test_the_bank_knows_which_observations_waiting_facts_may_affect(bank):
    bank.learn("Ida lives in Oslo.", "The lift is broken.")
    bank.retain("Ida moved to Lima.")

    def stale():
        return [bank.get(f"/memories/{each['id']}")["is_stale"] for each in bank.observations()]

    assert [each["text"] for each in bank.memories("consolidation_state=pending")] == ["Ida moved to Lima."]
    assert stale() == [True, False]
    bank.settle()
    assert stale() == [False] * 3


def test_observations_are_cleared_and_made_again_but_rulings_stay(bank):
    bank.learn("Noor keeps bees.", "The lift is broken.", tags=["a"])
    bank.learn("Ida speaks Thai.")
    assert bank.get("/observations/scopes")["scopes"] == [
        {"tags": ["a"], "count": 2},
        {"tags": [], "count": 1},
    ]
    bank.patch(f"/memories/{bank.observations()[0]['id']}", {"state": "invalidated"})
    bank.settle()
    assert bank.delete("/observations")["deleted_count"] == 2
    assert not bank.observations()
    assert [bank.post("/consolidate")["deduplicated"] for _ in range(2)] == [False, True]
    bank.settle()
    assert sorted(current(bank)) == ["Ida speaks Thai.", "The lift is broken."]
    assert bank.delete(f"/memories/{bank.facts()[1]['id']}/observations")["deleted_count"] == 1
    bank.settle()
    assert len(current(bank)) == 2


def test_consolidating_takes_up_facts_from_when_observations_were_off(bank):
    bank.put("", {"enable_observations": False})
    bank.learn("Noor keeps bees.")
    assert not bank.observations()
    bank.put("", {"enable_observations": True})
    assert bank.send("POST", "/consolidate", b"null").status_code == 200
    bank.settle()
    assert current(bank) == ["Noor keeps bees."]


def test_a_new_fact_costs_as_many_queries_in_a_larger_bank(bank):
    def queries(text):
        bank.retain(text)
        with CaptureQueriesContext(connection) as captured:
            bank.settle()
        return len(captured)

    bank.learn(" ".join(f"Crate {number} is full." for number in range(3)))
    few = queries("The lift is broken.")
    bank.learn(" ".join(f"Crate {number} is full." for number in range(3, 60)))
    assert queries("The canteen serves soup.") == few
