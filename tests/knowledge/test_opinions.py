import json

import pytest

from banks.access.actors import Actor, acting_as
from knowledge.reflect import ReflectRequest, reflect
from memory.models import HistoryEntry, Opinion, RefusedText
from tests.beliefs import tables_with
from tests.llm import DECLINED, refusing

QUESTION = "Should we use PostgreSQL?"
JUDGEMENT = "We should use PostgreSQL."
GROUNDS = [
    "PostgreSQL passed our load test.",
    "PostgreSQL costs us nothing.",
    "Our host supports PostgreSQL.",
]


def judging(judgement=JUDGEMENT, *, reasons="It is fast and free.", against="lacks", names_earlier=False):
    """A model that counts every fact for its judgement, but those with the word `against`."""

    def reply(request):
        sources = request.data["sources"]
        earlier = [each["id"] for each in sources if each["kind"] == "opinion"]
        opinion = {
            "judgement": judgement,
            "reasons": reasons,
            "sources_for": [each["id"] for each in sources if against not in each["text"]],
            "sources_against": [each["id"] for each in sources if against in each["text"]],
            "updates": earlier[0] if earlier and names_earlier else None,
            "confidence": 1.0,
        }
        return {"answer": "Yes.", "opinion": opinion}

    return reply


def weighing(request):
    def effect(text):
        return "weakens" if "lacks" in text else "supports" if "training" in text else "unrelated"

    return {
        "effects": [{"fact": it["fact"], "effect": effect(it["text"])} for it in request.data["new_facts"]]
    }


@pytest.fixture
def team(bank, llm):
    bank.put("", {"enable_observations": False})
    with llm.off():
        for number, text in enumerate(GROUNDS):
            bank.retain(text, document_id=f"note-{number}")
        bank.settle()
    llm.on("reflect_search", "done")
    llm.on("reflect", judging())
    llm.on("opinion", weighing)
    return bank


def ask(bank, query=QUESTION, **options):
    return bank.post("/reflect", {"query": query, **options})


def only_opinion(bank):
    [opinion] = bank.get("/opinions")["items"]
    return opinion


def test_confidence_falls_with_missing_expertise_and_rises_with_training(team):
    reply = ask(team)
    [formed] = reply["opinions"]
    assert (formed["text"], formed["reasons"], formed["confidence"]) == (
        JUDGEMENT,
        "It is fast and free.",
        0.8,
    )
    assert reply["text"] == "Yes.\n\nConfidence in this judgement: 80%."
    team.assert_quotes(formed["evidence"])

    team.learn("The team lacks PostgreSQL expertise.")
    doubted = only_opinion(team)
    assert doubted["confidence"] < formed["confidence"]
    assert [each["quote"] for each in doubted["evidence_against"]] == ["The team lacks PostgreSQL expertise."]

    team.learn("The team completed its PostgreSQL training.")
    assert only_opinion(team)["confidence"] > doubted["confidence"]

    history = team.get(f"/memories/{formed['id']}/history")
    assert [(each["cause"], len(each["source_facts"])) for each in history] == [
        ("reinforced", 1),
        ("weakened", 1),
        ("formed", 3),
    ]
    [recalled] = team.recall(QUESTION, types=["opinion"])
    assert recalled["confidence"] == history[0]["confidence"]


def test_asking_again_is_not_evidence_and_makes_no_duplicate(team, llm):
    formed = ask(team)["opinions"]
    llm.on(
        "reflect", judging(), judging("PostgreSQL is the right choice for us."), judging(names_earlier=True)
    )
    for query in (QUESTION, "Is PostgreSQL right for us?", QUESTION):
        assert ask(team, query)["opinions"] == formed
    team.settle()
    assert (
        team.get("/opinions")["items"] == formed
        and HistoryEntry.objects.filter(belief__type="opinion").count() == 1
    )
    assert llm.asked("reflect")[-1].data["sources"][0]["confidence"] == 0.8


def test_a_later_answer_states_the_confidence_of_an_opinion_that_it_draws_on(team, llm):
    formed = ask(team)["opinions"]
    llm.on("reflect", {"answer": "We lean towards it [1]."})
    reply = ask(team, "Where do we stand on PostgreSQL?")
    assert reply["text"].endswith("Confidence in the earlier opinion [1]: 80%.")
    assert reply["opinions"] == formed


def test_a_skeptical_bank_needs_more_proof(team):
    team.patch("", {"disposition_skepticism": 5})
    assert ask(team)["opinions"][0]["confidence"] == 0.667


def test_a_repeated_or_unrelated_fact_changes_nothing(team, llm):
    ask(team)
    team.learn("The roses flower in June.")
    assert not llm.asked("opinion")
    llm.on("opinion", {"effects": [{"fact": 1, "effect": "supports"}, {"fact": 9, "effect": "weakens"}]})
    team.learn(GROUNDS[0])
    assert only_opinion(team)["confidence"] == 0.8


def test_new_facts_may_qualify_the_wording_but_not_invent_or_reverse_it(team, llm):
    ask(team)
    llm.on("support", refusing("19"))
    llm.on("opinion_mend", {"judgement": "We should use PostgreSQL 19."})
    qualified = "We should use PostgreSQL, once the team has the expertise."
    for number, (reworded, kept) in enumerate(
        [
            ("We should not use PostgreSQL.", JUDGEMENT),
            ("We should use PostgreSQL 19.", JUDGEMENT),
            (qualified, qualified),
        ]
    ):
        llm.on("opinion", {"effects": [{"fact": 1, "effect": "weakens"}], "reworded": reworded})
        team.learn(f"Team {'ABC'[number]} lacks PostgreSQL expertise.")
        assert only_opinion(team)["text"] == kept


def test_a_reflect_on_new_facts_can_reverse_an_opinion(team, llm):
    [formed] = ask(team)["opinions"]
    team.retain("PostgreSQL is banned by our auditors.")

    def reverse(request):
        ids = {
            each["kind"] if "banned" not in each["text"] else "ban": each["id"]
            for each in request.data["sources"]
        }
        opinion = {
            "judgement": "We should not use PostgreSQL.",
            "reasons": "It is banned.",
            "sources_for": [ids["ban"]],
        }
        return {"answer": "No.", "opinion": opinion | {"updates": ids["opinion"]}}

    llm.on("reflect", reverse)
    ask(team)
    now = only_opinion(team)
    assert (now["id"], now["text"]) == (formed["id"], "We should not use PostgreSQL.")
    assert (len(now["evidence"]), len(now["evidence_against"])) == (1, 3)


def test_a_reflect_can_refine_an_opinion_once_and_its_objections_become_its_grounds(team, llm):
    [formed] = ask(team)["opinions"]
    team.learn("The team lacks PostgreSQL expertise.")
    refined, reasons = "We should use PostgreSQL once the team is trained.", "It is free, but new to us."
    llm.on(
        "reflect",
        judging(refined, reasons=reasons, against="Oracle", names_earlier=True),
        judging("We should use PostgreSQL after some training.", against="Oracle", names_earlier=True),
    )
    [now] = ask(team)["opinions"]
    assert (now["id"], now["text"], now["reasons"]) == (formed["id"], refined, reasons)
    assert (len(now["evidence"]), now["evidence_against"]) == (4, [])
    assert ask(team)["opinions"] == [now]


def test_a_judgement_with_unshown_evidence_or_an_invented_name_is_not_stored(team, llm):
    unshown = {"judgement": JUDGEMENT, "reasons": "", "sources_for": [1, 99]}
    llm.on(
        "reflect",
        {"answer": "Yes.", "opinion": unshown},
        judging("We should use Oracle."),
        judging("Yes, certainly."),
        judging(against=""),
    )
    llm.on("support", refusing("Oracle", "certainly", reason="The sources do not name it."))
    llm.on("opinion_mend", lambda request: request.data)
    for _ in range(4):
        assert ask(team)["opinions"] == []
    assert len(llm.asked("reflect")) >= 4 and not Opinion.objects.exists()
    assert {each.text for each in RefusedText.objects.all()} == {"We should use Oracle.", "Yes, certainly."}


def test_a_refused_judgement_goes_back_once_with_the_reason_and_another_language_is_no_fault(team, llm):
    llm.on("reflect", judging("Wir sollten PostgreSQL 19 nehmen."))
    llm.on("support", refusing("19", reason="No source gives a version."))
    llm.on("opinion_mend", {"judgement": "Wir sollten die Datenbank nehmen.", "reasons": "Der Test lief."})
    [formed] = ask(team)["opinions"]
    assert (formed["text"], formed["reasons"]) == ("Wir sollten die Datenbank nehmen.", "Der Test lief.")
    [mending] = llm.asked("opinion_mend")
    assert mending.data["refused"][0]["reason"] == "No source gives a version."
    assert not RefusedText.objects.exists()


def test_a_judge_that_fails_does_not_cost_the_answer(team, llm):
    llm.on("support", "no JSON")
    reply = ask(team)
    assert (reply["text"], reply["opinions"]) == ("Yes.", [])


def test_a_fact_that_the_provider_declines_does_not_hold_up_the_others(team, llm):
    ask(team)
    llm.on("opinion", lambda request: DECLINED if "villain" in request.text else weighing(request))
    team.learn("A villain attacked PostgreSQL.", "The team lacks PostgreSQL expertise.")
    assert len(only_opinion(team)["evidence_against"]) == 1
    assert [each.sources for each in RefusedText.objects.all()] == [["A villain attacked PostgreSQL."]]
    assert "said" in llm.asked("opinion")[0].data["new_facts"][0]


def test_facts_that_have_weakened_an_opinion_can_then_turn_it(team, llm):
    [formed] = ask(team)["opinions"]
    team.learn("The team lacks PostgreSQL expertise.")

    def turn(request):
        ids = {"lacks" if "lacks" in it["text"] else it["kind"]: it["id"] for it in request.data["sources"]}
        opinion = {"judgement": "PostgreSQL is a risk for us.", "reasons": "", "sources_for": [ids["lacks"]]}
        return {"answer": "No.", "opinion": opinion | {"updates": ids["opinion"], "reverses": True}}

    llm.on("reflect", turn)
    ask(team)
    now = only_opinion(team)
    assert (now["id"], now["text"]) == (formed["id"], "PostgreSQL is a risk for us.")
    assert [each["quote"] for each in now["evidence"]] == ["The team lacks PostgreSQL expertise."]


def test_a_rejected_opinion_returns_only_with_new_evidence(team, llm):
    [formed] = ask(team)["opinions"]
    team.patch(f"/memories/{formed['id']}", {"state": "invalidated", "reason": "Not ours to decide."})
    team.learn(GROUNDS[0])
    llm.on("reflect", judging(), judging("PostgreSQL is the right choice for us."), judging())
    assert ask(team)["opinions"] == ask(team, "Is PostgreSQL right for us?")["opinions"] == []
    team.learn("The team completed its PostgreSQL training.")
    assert ask(team)["opinions"][0]["id"] != formed["id"]
    assert [each["id"] for each in team.get("/opinions?state=invalidated")["items"]] == [formed["id"]]


def test_an_opinion_follows_evidence_that_is_withdrawn(team, llm):
    ask(team)
    team.learn("Lunch is at noon.", document_id="note-2")
    assert only_opinion(team)["confidence"] == 0.75
    for number in (0, 1):
        team.learn("Lunch is at one.", document_id=f"note-{number}")
    assert team.get("/opinions")["items"] == []


def test_erasing_a_source_leaves_none_of_its_words_in_an_opinion(team, llm):
    llm.on("reflect", judging(reasons="It passed our load test."))
    ask(team)
    assert "load test" in only_opinion(team)["reasons"]
    team.delete("/documents/note-0")
    team.settle()
    assert not tables_with("load test") and team.get("/opinions")["items"] == []


def test_an_opinion_outlives_the_erasure_of_later_evidence_with_the_confidence_that_it_had(team):
    ask(team)
    team.learn("The team completed its PostgreSQL training.", document_id="course")
    assert only_opinion(team)["confidence"] > 0.8
    team.delete("/documents/course")
    team.settle()
    assert only_opinion(team)["confidence"] == 0.8 and not tables_with("training")


def test_an_opinion_stays_within_the_scope_that_formed_it(team, llm):
    ask(team, tags=["user:a"])
    team.learn("The team lacks PostgreSQL expertise for QUINCE-41.", tags=["user:b"])
    assert only_opinion(team)["confidence"] == 0.8
    assert team.get("/opinions?tags=user:b")["items"] == []
    ask(team, tags=["user:b"])
    assert len(team.get("/opinions")["items"]) == 2
    llm.requests.clear()
    reply = ask(team, tags=["user:a"], include={"facts": {}, "tool_calls": {}})
    assert GROUNDS[0] in llm.asked("reflect")[0].text
    assert "QUINCE" not in json.dumps([reply, *(each.text for each in llm.requests)])


def test_a_reader_forms_no_opinion(team):
    with acting_as(Actor("reader", may_write=False)):
        assert reflect(team.row, ReflectRequest(query=QUESTION)).draft.text == "Yes."
    assert not Opinion.objects.exists()
