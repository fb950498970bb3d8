import pytest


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
