import itertools
import json

import pytest

from memory.inference import count_tokens
from memory.recall import RecallRequest, recall
from memory.recall.neighbours import neighbours_of
from tests.api import FACTS

EVERYTHING = {"entities": {}, "chunks": {}, "source_facts": {}}


def test_meaning_finds_what_shares_no_word(bank):
    bank.retain("The physician prescribed antibiotics.", "The train leaves at noon.", "Tulips bloom early.")
    assert bank.recalled("Which medicine did a doctor give?")[0] == "The physician prescribed antibiotics."


def test_a_rare_keyword_outweighs_a_common_one(bank):
    bank.retain(*(f"The printer showed error ERR_{number}." for number in range(4400, 4430)))
    first, second, *_ = bank.recall("printer error ERR_4417")
    assert "ERR_4417" in first["text"]
    assert first["scores"]["keyword"] > 5 * second["scores"]["keyword"]


def test_a_time_in_the_query_favours_what_happened_then(bank):
    bank.retain("Noor visited Rome in May 2022.", "Noor visited Oslo in May 2023.", timestamp="2025-01-01")
    asked = {"query": "Where did Noor go last year?", "trace": True}
    for now, place in (("2023-08-01", "Rome"), ("2024-08-01", "Oslo")):
        reply = bank.post("/memories/recall", asked | {"query_timestamp": now})
        assert place in reply["results"][0]["text"]
        assert reply["trace"]["results"][0]["ranks"]["temporal"] == 1


def test_the_graph_finds_the_second_hop_among_hundreds_of_facts(bank):
    people = ["Bruno", "Carla", "Dmitri", "Elena", "Farid", "Greta", "Hugo", "Irene", "Jonas", "Keiko"]
    cities = ["Lisbon", "Oslo", "Quito", "Perth", "Turin", "Osaka"]
    doings = ["works in the city of", "once lived in", "wants to work in", "flew to", "sold a house in"]
    others = [" ".join(words) + "." for words in itertools.product(people, doings, cities)]
    bank.retain("Alice works at Google.", *others, "Google is in Mountain View.")
    both = {"Alice works at Google.", "Google is in Mountain View."}
    assert set(bank.recalled("Which city does Alice work in?", types=FACTS)[:2]) == both
    bank.patch("", {"enable_graph_retrieval": False})
    assert not both <= set(bank.recalled("Which city does Alice work in?", types=FACTS)[:50])


def test_a_result_that_does_not_fit_is_skipped_for_those_that_do(bank):
    long = "The boiler is serviced " + ", and then the boiler is serviced again" * 17 + "."
    short = [
        "The boiler stands in the cellar, behind the stairs.",
        "A plumber from Leeds looks after the heating.",
    ]
    bank.retain(long, *short)
    assert count_tokens(long) > 130 and bank.recalled("boiler serviced again")[0] == long
    assert sorted(bank.recalled("boiler serviced again", max_tokens=60)) == sorted(short)


def test_a_text_comes_once_and_observations_can_be_preferred(bank):
    bank.learn("The kiln is fired on Fridays.")
    assert len(bank.recall("kiln")) == 1
    assert [each["type"] for each in bank.recall("kiln", prefer_observations=True)] == ["observation"]
    assert [each["type"] for each in bank.recall("kiln", types=["world"])] == ["world"]


def test_scores_compare_across_queries(bank):
    bank.retain("Tomatoes need water every morning.", "Roses are pruned in February.")
    assert bank.recalled("When are roses pruned?", min_scores={"final": 0.5}) == [
        "Roses are pruned in February."
    ]
    assert bank.recall("gearbox oil")[0]["scores"]["final"] < 0.15


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"tags": ["a"]}, {"", "a", "ab"}),
        ({"tags": ["a", "b"], "tags_match": "all"}, {"", "ab"}),
        ({"tags": ["a", "b"], "tags_match": "any_strict"}, {"a", "b", "ab"}),
        ({"tags": ["b", "a"], "tags_match": "all_strict"}, {"ab"}),
        ({"tags": ["a"], "tags_match": "exact"}, {"a"}),
        ({"tags_match": "exact"}, {""}),
        ({"tag_groups": [{"or": [{"tags": ["a"]}, {"tags": ["b"]}]}, {"not": {"tags": ["a"]}}]}, {"b"}),
    ],
)
def test_tags_filter(bank, wanted, found):
    for number, tags in enumerate(["", "a", "b", "ab"]):
        bank.retain(f"Locker {number} is full.", tags=list(tags))
    assert {"".join(each["tags"]) for each in bank.recall("locker", **wanted)} == found


@pytest.mark.parametrize("match", ["any", "any_strict"])
def test_no_side_path_shows_what_the_tags_hide(bank, match):
    bank.learn("Mara Lind manages the depot.", tags=["user:a"])
    bank.learn("Mara Lind keeps the depot code QUINCE-41.", tags=["user:b"])
    bank.learn(
        "Mara Lind manages the big depot.", tags=["user:b"], context="QUINCE-41", observation_scopes="shared"
    )
    bank.create_page("Depot", "What is known about Mara Lind and the depot?")
    asked = {"query": "Mara Lind depot code", "include": EVERYTHING, "trace": True}
    assert "QUINCE" in json.dumps(bank.post("/memories/recall", asked))
    for types in ([], ["observation"]):
        reply = bank.post(
            "/memories/recall", asked | {"tags": ["user:a"], "tags_match": match, "types": types}
        )
        assert reply["results"] and reply["chunks"]
        assert "QUINCE" not in json.dumps(reply).upper()
    assert bank.get(f"/knowledge-base/search?q=depot&tags=user:a&tags_match={match}")["results"] == []


@pytest.mark.parametrize(
    ("text", "query"),
    [("倉庫の鍵は受付にあります", "受付"), ("It logs ERR_4417.", "err_4417"), ("We pin v2.13.0.", "v2.13.0")],
)
def test_unspaced_scripts_and_identifiers_are_found_by_keyword(bank, text, query):
    bank.retain(text, "会議は月曜日です", "It logs ERR_4418.", "We pin v2.13.1.")
    [first, *rest] = bank.recall(query)
    assert first["text"] == text
    assert first["scores"]["keyword"] > max(each["scores"]["keyword"] for each in rest)


def test_what_else_happened_follows_time(bank):
    far = [f"The {thing} was painted in May 2019." for thing in ("fence", "shed", "gate", "porch")]
    bank.retain("Alice joined Google on 3 March 2023.", *far, "A storm felled the oak on 5 March 2023.")
    assert "storm" in bank.recalled("What else happened around the time Alice joined Google?")[1]


def test_authority_decides_between_equal_answers(bank):
    bank.retain("Refunds take five days.", metadata={"authority": "policy"})
    bank.retain("Refunds take nine days.", metadata={"authority": "casual"})
    assert bank.recalled("How long do refunds take?")[0] == "Refunds take five days."


def test_what_replaced_a_memory_outranks_it_except_as_of_its_own_time(bank):
    bank.learn("The depot is in York.", timestamp="2025-03-01")
    bank.learn("The depot is now in Leeds.", timestamp="2025-10-01")
    assert bank.recalled("Is the depot in York?", types=FACTS) == [
        "The depot is now in Leeds.",
        "The depot is in York.",
    ]
    assert bank.recalled("Where is the depot?", as_of="2025-06-01") == ["The depot is in York."]


def test_a_passage_of_which_most_was_found_comes_before_one_that_was_only_touched(bank):
    asides = [f"The {each} is painted blue." for each in ("gate", "shed", "fence", "porch", "bench")]
    bank.retain("The kiln is fired on Fridays.")
    bank.retain(" ".join(["The kiln is fired by Noor.", *asides]))
    bank.retain("The kiln needs a new door. The kiln stands in the yard.")
    wanted = {"query": "Is the kiln fired on Fridays?", "min_scores": {"keyword": 0.01}, "types": FACTS}
    reply = bank.post("/memories/recall", wanted | {"include": {"chunks": {}}})
    assert [each["text"].split()[-1] for each in reply["results"][:2]] == ["Fridays.", "Noor."]
    assert [each["text"].split()[-1] for each in reply["chunks"].values()] == ["Fridays.", "yard.", "blue."]


def test_an_answer_is_found_by_what_was_said_just_before_it(bank):
    bank.retain("Ines: My cousin swears by the Tessel 9, and paid too much for it.")
    bank.retain("Omar: I finally replaced our dishwasher.\nOmar: I settled on the Vantor 3, for its silence.")
    bank.retain("Omar: I settled on the Orlo 5, for its price.")
    texts = bank.recalled("Which dishwasher did Omar settle on?", types=FACTS)
    assert "Vantor" in next(each for each in texts if "settled" in each)


def test_the_name_of_someone_who_is_all_over_a_bank_does_not_drown_the_question(bank):
    remarks = [f"Ines: I met Omar at gate {number}." for number in range(40)]
    bank.retain(*remarks, "Omar: I spend my weekends throwing clay pots and glazing them.")
    assert "clay" in bank.recalled("What are Omar's hobbies?", types=FACTS)[0]


def test_the_reranker_tells_an_answer_from_a_text_that_only_shares_its_words(bank):
    answer = "The spare key hangs behind the boiler in the cellar."
    bank.retain(answer, "Ines asked for the spare key.")
    assert bank.recalled("Where is the spare key?", types=FACTS)[0] == answer
    bank.patch("", {"enable_reranking": False})
    assert bank.recalled("Where is the spare key?", types=FACTS)[0] != answer


def test_an_event_comes_once_for_each_time_and_a_state_only_once(bank):
    times = [f"2025-03-0{day}T08:00:00Z" for day in range(1, 6)] + ["2025-03-05T20:00:00Z"]
    for time in [*times, "2025-03-01T08:01:00Z"]:
        bank.retain("Took 10 mg.", "The usual dose is 10 mg.", timestamp=time)
    bank.settle()
    results = bank.recall("10 mg")
    taken = [each["mentioned_at"][:13] for each in results if each["text"] == "Took 10 mg."]
    assert sorted(taken) == [time[:13] for time in times]
    assert [each["text"] for each in results].count("The usual dose is 10 mg.") == 1


def test_a_floor_on_the_reranker_is_applied_to_every_candidate_and_keeps_their_order(bank):
    answers = [f"The kiln was fired on day {number}." for number in range(20)]
    bank.retain(*answers, "Tulips bloom early.")
    for budget in ("low", "mid"):
        results = bank.recall("When was the kiln fired?", budget=budget, min_scores={"reranker": 0.5})
        assert all(each["scores"]["reranker"] >= 0.5 for each in results)
        unfiltered = bank.recalled("When was the kiln fired?", budget=budget)
        assert [each["text"] for each in results] == unfiltered[:-1] and len(results) == len(answers)


TURNS = ["Omar: I finally replaced our dishwasher.", "Omar: I settled on the Vantor 3, for its silence."]
ASIDES = [f"Ines: My locker has the number {number}." for number in range(10)]
APPENDED = {"document_id": "chat", "update_mode": "append"}


def credit_from_neighbours(bank):
    asked = {"query": "Which dishwasher did Omar replace?", "trace": True, "tags": ["omar"], "types": FACTS}
    reply = bank.post("/memories/recall", asked)
    [place] = [number for number, each in enumerate(reply["results"]) if "Vantor" in each["text"]]
    return reply["trace"]["results"][place]["score_parts"].get("terms nearby", 0)


@pytest.mark.parametrize("where", [APPENDED, {}], ids=["one document", "a document a turn"])
def test_what_other_banks_and_scopes_retain_between_two_turns_does_not_part_them(api, where):
    quiet, busy = api("quiet"), api("busy")
    quiet.retain(*TURNS, tags=["omar"], **where)
    busy.learn(TURNS[0], tags=["omar"], **where)
    api("other").retain(*ASIDES)
    busy.retain(*ASIDES, tags=["ines"])
    busy.retain(TURNS[1], tags=["omar"], **where)
    assert credit_from_neighbours(busy) == credit_from_neighbours(quiet) > 0.1


def test_nearness_follows_the_text_of_a_document_as_it_is_replaced(bank):
    bank.retain(TURNS[0], *ASIDES, TURNS[1], tags=["omar"], document_id="chat")
    apart = credit_from_neighbours(bank)
    bank.retain(*TURNS, *ASIDES, tags=["omar"], document_id="chat")
    assert credit_from_neighbours(bank) > apart + 0.1


def test_the_end_of_one_document_is_not_next_to_the_start_of_another(bank):
    bank.retain("The kiln is hot. " + " ".join(f"Shelf {number} is full." for number in range(8)))
    bank.retain("The kiln is new.")
    request = RecallRequest(query="kiln")
    found = recall(request.scope(bank.row), request)
    beside = neighbours_of(found.query, found.results[:2])
    shelves = sorted(each.text for each in found.results[2:] if each.key in beside)
    assert shelves == [f"Shelf {number} is full." for number in range(3)]


def test_what_a_person_last_said_on_a_question_comes_first_though_nothing_links_it_to_the_old_words(bank):
    bank.patch("", {"enable_observations": False})
    said = [
        "Noor: i pay the rent by cheque",
        "Noor: my sister is a vet",
        "Noor: rent goes out by standing order now",
    ]
    for month, line in enumerate(said, 1):
        bank.retain(line, timestamp=f"2025-0{month}-01T09:00:00Z")
    assert "standing order" in bank.recalled("How does Noor pay the rent?")[0]
    assert "cheque" in bank.recalled("How did Noor pay the rent in January 2025?")[0]
