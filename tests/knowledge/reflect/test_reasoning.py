"""Reflect with an LLM."""

import itertools
import json

import pytest

from memory.models import RefusedText
from tests.llm import DECLINED, TOO_LONG, Tool

EVERYTHING = {"facts": {}, "tool_calls": {}}
KEPT, BROKEN = ({"verdicts": [{"rule": 1, "kept": kept}]} for kept in (True, False))


@pytest.fixture
def office(bank, llm):
    with llm.off():
        bank.learn("Alice works at Google.", "The night porter is called Tomas.")
    llm.on("reflect_search", "done")
    llm.on("reflect", lambda request: {"answer": f"At Google [{id_of(request, 'Google')}]."})
    return bank


def id_of(request, words):
    return next(each["id"] for each in request.data["sources"] if words in each["text"])


def ask(bank, query="Where does Alice work?", **options):
    return bank.post("/reflect", {"query": query, "include": EVERYTHING, **options})


def test_an_answer_comes_with_its_sources_its_trace_and_its_usage(office, llm):
    reply = ask(office, context="a meeting")
    assert (reply["text"], reply["engine"]) == ("At Google [1].", "llm")
    assert [each["text"] for each in reply["based_on"]["memories"]] == ["Alice works at Google."]
    office.assert_quotes(reply["citations"][0]["evidence"])
    tools = [each["tool"] for each in reply["trace"]["tool_calls"]]
    assert tools == ["search_mental_models", "search_opinions", "search_observations", "recall"]
    assert [each["scope"] for each in reply["trace"]["llm_calls"]] == ["reflect_search", "reflect"]
    assert reply["usage"] == {"input_tokens": 200, "output_tokens": 40, "total_tokens": 240}
    assert llm.asked("reflect")[0].data["context"] == "a meeting"


def test_sources_and_trace_come_only_when_asked_for(office):
    reply = ask(office, include={})
    assert reply["based_on"] is reply["trace"] is None
    calls = ask(office, include={"tool_calls": {"output": False}})["trace"]["tool_calls"]
    assert calls and all(each["output"] is None for each in calls)


def test_only_what_was_shown_can_be_cited(office, llm):
    llm.on("reflect", {"answer": "Google [77][1], says `rows[9]` [88, 1].", "sources": [99]})
    reply = ask(office)
    assert reply["text"] == "Google [1], says `rows[9]` [1]."
    assert len(reply["citations"]) == len(reply["based_on"]["memories"]) == 1


def test_the_model_searches_further_and_opens_a_passage(office, llm):
    with llm.off():
        office.learn("Thanks! The spare key is in the blue box.", document_id="keys")

    def open_it(request):
        return Tool("expand", id=json.loads(request.tool_results[-1])["sources"][0]["id"])

    llm.on("reflect_search", Tool("recall", query="Where is the spare key?"), open_it, "done")
    llm.on("reflect", lambda request: {"answer": f"In the box [{id_of(request, 'Thanks!')}]."})
    reply = ask(office, budget="mid")
    assert [(it["tool"], it["iteration"]) for it in reply["trace"]["tool_calls"][4:]] == [
        ("recall", 1),
        ("expand", 2),
    ]
    assert reply["citations"][0]["evidence"][0]["document_id"] == "keys"


@pytest.mark.parametrize(("budget", "turns"), [("low", 2), ("high", 8)])
def test_the_budget_ends_a_loop_of_bad_and_endless_calls(office, llm, budget, turns):
    llm.on("reflect_search", [Tool("drop_bank"), Tool("recall", "{"), *[Tool("expand", id=404)] * 5])
    reply = ask(office, budget=budget)
    assert reply["text"] == "At Google [1]."
    assert len(llm.asked("reflect_search")) == turns
    assert len(reply["trace"]["tool_calls"]) == 4 + 4 * turns


def test_a_model_with_no_tool_calls_and_a_small_window_still_answers_under_directives(office, llm):
    people = itertools.product(["Alice", "Bob", "Noor", "Ines"], range(100))
    with llm.off():
        office.retain(" ".join(f"{name} works in room {room} on some days." for name, room in people))
    office.post("/directives", {"name": "Brief", "content": "Be brief."})

    def small(reply):
        return lambda request: TOO_LONG if len(request.text) > 2600 else reply(request)

    llm.on("reflect_search", small(lambda _: "done"))
    llm.on("reflect", small(lambda request: {"answer": f"At Google [{id_of(request, 'Google')}]."}))
    llm.on("reflect_check", KEPT)
    reply = ask(office, budget="high")
    assert reply["based_on"]["memories"][0]["text"] == "Alice works at Google."
    assert len(llm.asked("reflect")) > 1
    assert llm.asked("reflect")[-1].data["directives"] == ["Be brief."]


def test_with_nothing_found_it_says_so_and_lets_no_model_guess(office, llm):
    reply = ask(office, "gearbox oil")
    assert reply["text"].startswith("I don't know")
    assert not llm.asked("reflect")


def test_the_mission_is_data_and_every_level_of_disposition_has_its_own_words(office, llm):
    office.patch("", {"mission": "Use {tone}", "background": "A law firm."})
    for trait, level in itertools.product(("skepticism", "literalism", "empathy"), (1, 2, 4, 5)):
        office.patch("", {"disposition": {"skepticism": 3, "literalism": 3, "empathy": 3, trait: level}})
        ask(office)
    calls = llm.asked("reflect")
    assert len({each.instructions for each in calls}) == 12
    assert "lead with the opportunities" in calls[0].instructions
    assert "lead with the risks" in calls[3].instructions
    assert (calls[0].data["mission"], calls[0].data["background"]) == ("Use {tone}", "A law firm.")
    assert "{tone}" not in calls[0].instructions


def test_a_tagged_directive_needs_a_matching_request(office, llm):
    office.post("/directives", {"name": "always", "content": "always"})
    office.post("/directives", {"name": "legal", "content": "legal", "tags": ["legal"], "priority": 2})
    office.post("/directives", {"name": "off", "content": "off", "is_active": False})
    llm.on("reflect_check", {"verdicts": [{"rule": 1, "kept": True}, {"rule": 2, "kept": True}]})
    for options, applied in [
        ({}, ["always"]),
        ({"tags": ["legal"]}, ["legal", "always"]),
        ({"tags": ["sales"]}, ["always"]),
        ({"tag_groups": [{"tags": ["legal"], "match": "any"}]}, ["legal", "always"]),
        ({"apply_all_directives": True}, ["legal", "always"]),
    ]:
        assert [each["name"] for each in ask(office, **options)["based_on"]["directives"]] == applied
        assert llm.asked("reflect")[-1].data["directives"] == applied


def test_a_draft_in_breach_is_rewritten_once(office, llm):
    office.post("/directives", {"name": "Discreet", "content": "Name no employer."})
    llm.on("reflect", {"answer": "At Google [1]."}, {"answer": "At a search company [1]."})
    llm.on("reflect_check", BROKEN, KEPT)
    assert ask(office)["text"] == "At a search company [1]."
    assert llm.asked("reflect")[1].data["broken"] == ["Name no employer."]


@pytest.mark.parametrize("verdict", [BROKEN, {"verdicts": []}])
def test_a_second_draft_that_does_not_pass_is_refused(office, llm, verdict):
    office.post("/directives", {"name": "Discreet", "content": "Name no employer."})
    llm.on("reflect_check", verdict)
    reply = ask(office, include={"facts": {}}, response_schema={"type": "object"})
    assert "Google" not in json.dumps(reply)
    assert [each["name"] for each in reply["refused_under"]] == ["Discreet"]
    assert len(llm.asked("reflect")) == 2


SCHEMA = {"type": "object", "properties": {"employer": {"type": "string"}}, "required": ["employer"]}


def test_structured_output_is_checked_against_the_schema_and_repaired(office, llm):
    llm.on("reflect_structure", {"employer": 7}, {"employer": "Google"})
    assert ask(office, response_schema=SCHEMA)["structured_output"] == {"employer": "Google"}
    sent = llm.asked("reflect_structure")[0].body["response_format"]["json_schema"]["schema"]
    assert sent == SCHEMA


@pytest.mark.parametrize("failure", [400, DECLINED])
def test_a_failed_turn_with_tools_does_not_cost_the_answer(office, llm, failure):
    llm.on("reflect_search", failure)
    assert "Google" in ask(office)["text"] and llm.asked("reflect_search")


@pytest.mark.parametrize("schema", [SCHEMA, {"properties": {"firm": {"$ref": "#/$defs/missing"}}}])
def test_output_that_cannot_be_structured_does_not_cost_the_answer(office, llm, schema):
    llm.on("reflect_structure", {"firm": "Google"})
    reply = ask(office, response_schema=schema)
    assert (reply["text"], reply["structured_output"]) == ("At Google [1].", None)
    assert reply["structured_output_error"]


def test_a_failing_model_is_reported_as_such(office, llm):
    llm.on("reflect", "no JSON")
    assert office.send("POST", "/reflect", {"query": "Where does Alice work?"}).status_code == 502


def test_a_source_has_its_day_its_speaker_and_its_document_and_the_bank_its_language(office, llm):
    office.patch("/config", {"updates": {"llm_output_language": "German"}})
    with llm.off():
        chat = "Noor: The spare key is in the blue box.\nIda: Thanks."
        office.learn(chat, document_id="standup", timestamp="2026-03-01T00:20+13:00")
    llm.on("reflect", {"answer": "In der Kiste [1]."})
    ask(office, "Where is the spare key?")
    data = llm.asked("reflect")[0].data
    [source] = [each for each in data["sources"] if "blue box" in each["text"]]
    assert (source["said"], source["by"], source["document"]) == ("2026-03-01", "Noor", "standup")
    assert data["language"] == "German"


def test_what_replaced_a_source_comes_with_it(office, llm):
    with llm.off():
        office.learn("The depot is in York.", timestamp="2025-03-01T10:00Z")
        office.learn("The depot is now in Leeds.", timestamp="2025-10-01T10:00Z")
    llm.on("reflect", {"answer": "Leeds [1]."})
    ask(office, "What is in York?", fact_types=["world"])
    [request] = llm.asked("reflect")
    [old] = [each for each in request.data["sources"] if each["text"] == "The depot is in York."]
    by_id = {f"replaced by [{each['id']}]": each["text"] for each in request.data["sources"]}
    assert "Leeds" in by_id[old["warning"].rpartition("; ")[2]]


def test_the_answer_is_written_with_the_searches_and_notes_of_the_research(office, llm):
    llm.on(
        "reflect_search", Tool("recall", query="Who is the night porter?"), "The porter is beside the point."
    )
    ask(office)
    [request] = llm.asked("reflect")
    [search] = request.data["searches"]
    assert search["input"] == {"query": "Who is the night porter?"}
    assert id_of(request, "Tomas") in search["found"]
    assert request.data["notes"] == "The porter is beside the point."


def test_a_source_that_the_provider_declines_is_left_out_and_the_answer_says_so(office, llm):
    with llm.off():
        office.learn("Alice works with a villain.")

    def filtered(request):
        return DECLINED if "villain" in request.text else {"answer": "At Google.", "sources": []}

    llm.on("reflect_search", DECLINED)
    llm.on("reflect", filtered)
    answer, note = ask(office)["text"].split("\n\n")
    assert answer == "At Google." and "declined to read some sources" in note
    assert id_of(llm.asked("reflect")[-1], "Google")
    assert RefusedText.objects.get().sources == ["Alice works with a villain."]
