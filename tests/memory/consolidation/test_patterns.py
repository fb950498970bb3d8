import pytest

from memory.models import Observation, RefusedText
from tests.beliefs import current, history, named, profile, tables_with
from tests.llm import DECLINED, refusing

LATE = {
    "valves": ("2025-02-10", "Kessler delivered the valves nine days late."),
    "pumps": ("2025-05-12", "The pumps from Kessler came two weeks late."),
    "gaskets": ("2025-09-03", "Kessler was late with the gaskets."),
    "flanges": ("2025-11-20", "Kessler missed the date for the flanges."),
}
THREE = "Kessler has repeatedly delivered late: valves, pumps, gaskets."


def noticing(request):
    """A model that lists the late goods that it is shown, and restates the pattern that it knows."""
    late = {goods: one["id"] for one in request.data["statements"] for goods in LATE if goods in one["text"]}
    known = request.data.get("patterns", [{"id": None}])
    text = f"Kessler has repeatedly delivered late: {', '.join(late)}."
    return {"patterns": [{"restates": known[0]["id"], "ids": list(late.values()), "text": text}]}


def deliver(bank, *names, **item):
    for goods in names:
        bank.learn(LATE[goods][1], document_id=goods, timestamp=LATE[goods][0], **item)


def patterns(bank):
    return [each for each in bank.observations() if each["is_pattern"]]


def fact_url(bank, goods):
    return f"/memories/{named(bank.facts(), goods)['id']}"


@pytest.fixture(autouse=True)
def model(llm):
    llm.on("consolidation", {})
    llm.on("Patterns", noticing)


@pytest.fixture
def pattern(bank):
    deliver(bank, "valves", "pumps", "gaskets")
    [found] = patterns(bank)
    return found


def test_three_instances_months_apart_make_a_pattern_and_stay(bank, llm, pattern):
    instances = [text for _, text in list(LATE.values())[:3]]
    assert sorted(current(bank)) == sorted([*instances, THREE]) and len(llm.asked("Patterns")) == 1
    assert pattern["proof_count"] == 3 and sorted(one["quote"] for one in pattern["evidence"]) == sorted(
        instances
    )
    assert {THREE, *instances} == set(bank.recalled("Does Kessler deliver late?", prefer_observations=True))
    assert bank.recalled("Does Kessler deliver late?", as_of="2025-03-01T00:00:00Z") == instances[:1]
    assert llm.asked("support")[-1].data["claims"][0]["pattern"]


def test_the_same_words_on_three_days_are_three_instances(bank, llm):
    llm.on("Patterns", {"patterns": [{"ids": [1, 2, 3], "text": "Kessler keeps delivering late."}]})
    for day in ("2025-02-10", "2025-05-12", "2025-09-03"):
        bank.learn("Kessler delivered late.", timestamp=day)
    assert [each["proof_count"] for each in patterns(bank)] == [3]


def test_a_further_instance_grows_it(bank, pattern):
    deliver(bank, "flanges")
    [grown] = patterns(bank)
    assert (grown["id"], grown["proof_count"]) == (pattern["id"], 4) and "flanges" in grown["text"]
    assert [entry["cause"] for entry in history(bank, grown)] == ["created", "refined"]


def test_it_leads_a_profile_and_does_not_count_as_a_fact(bank, pattern):
    deliver(bank, "flanges")
    assert profile(bank, "Kessler") == ""
    bank.learn("Kessler is based in Ulm.")
    assert profile(bank, "Kessler").startswith("Kessler has repeatedly")


def test_one_that_is_proposed_again_as_new_is_not_doubled(bank, llm, pattern):
    llm.on("Patterns", {"patterns": [{"ids": [1, 2, 3, 4], "text": THREE}]})
    deliver(bank, "flanges")
    assert [(each["id"], each["proof_count"]) for each in patterns(bank)] == [(pattern["id"], 4)]


@pytest.mark.parametrize("ids", [[1, 2], [1, 2, 3, 99]])
def test_too_few_instances_or_an_id_that_was_not_shown_void_it(bank, llm, ids):
    llm.on("Patterns", {"patterns": [{"ids": ids, "text": THREE}]})
    deliver(bank, "valves", "pumps", "gaskets")
    assert llm.asked("Patterns") and len(current(bank)) == 3


def test_one_that_claims_too_much_goes_back_with_the_reason(bank, llm):
    llm.on("Patterns", {"patterns": [{"ids": [1, 2, 3], "text": "Kessler is always late."}]})
    llm.on("support", refusing("always", reason="Three times is not always."))
    llm.on("Rewrites", {"texts": [{"id": 1, "text": THREE}]})
    deliver(bank, "valves", "pumps", "gaskets")
    assert [each["text"] for each in patterns(bank)] == [THREE]
    assert llm.asked("Rewrites")[0].data["refused"][0]["reason"] == "Three times is not always."


def test_a_declined_search_is_recorded_and_the_facts_are_consolidated(bank, llm):
    llm.on("Patterns", DECLINED)
    deliver(bank, "valves", "pumps", "gaskets")
    assert len(current(bank)) == 3 and "gaskets" in RefusedText.objects.get().sources[0]


def test_erasing_an_instance_takes_its_words_at_once_and_the_rest_are_restated(bank, pattern):
    deliver(bank, "flanges")
    bank.delete("/documents/pumps")
    assert not tables_with("pumps")
    bank.settle()
    assert [each["text"] for each in patterns(bank)] == [THREE.replace("pumps, gaskets", "gaskets, flanges")]
    bank.delete("/documents/valves")
    bank.settle()
    assert not patterns(bank) and len(current(bank)) == 2


@pytest.mark.parametrize("of", ["facts", "observations"])
def test_rejecting_an_instance_withdraws_it_until_that_is_undone(bank, llm, pattern, of):
    url = f"/memories/{named(getattr(bank, of)(), 'The pumps')['id']}"
    bank.patch(url, {"state": "invalidated"})
    assert THREE not in current(bank)
    bank.settle()
    assert THREE not in current(bank) and len(current(bank)) == 2
    with llm.off():
        bank.patch(url, {"state": "valid"})
        bank.settle()
    assert THREE in current(bank)


def test_with_enough_instances_left_it_is_reworded(bank, pattern):
    deliver(bank, "flanges")
    bank.patch(fact_url(bank, "pumps"), {"state": "invalidated"})
    bank.settle()
    [left] = patterns(bank)
    assert (left["id"], left["proof_count"]) == (pattern["id"], 3) and "pumps" not in left["text"]


def test_editing_an_instance_takes_it_away(bank, pattern):
    bank.patch(fact_url(bank, "pumps"), {"text": "Kessler was on time in May."})
    bank.settle()
    assert not patterns(bank) and len(current(bank)) == 3


def test_it_keeps_to_its_scope(bank):
    deliver(bank, "valves", "pumps", tags=["a"])
    deliver(bank, "flanges", tags=["b"])
    assert not patterns(bank)
    deliver(bank, "gaskets", tags=["a"])
    assert [(each["text"], each["tags"]) for each in patterns(bank)] == [(THREE, ["a"])]
    bank.patch("/documents/pumps", {"tags": ["c"]})
    bank.settle()
    assert not Observation.objects.filter(is_pattern=True).exists()


def test_rejecting_it_leaves_its_instances_and_keeps_it_away(bank, pattern):
    bank.patch(f"/memories/{pattern['id']}", {"state": "invalidated"})
    deliver(bank, "flanges")
    assert not patterns(bank) and len(bank.recalled("Kessler late")) == 4


def test_a_rejected_one_does_not_return_in_other_words(bank, llm):
    deliver(bank, *LATE)
    bank.patch(f"/memories/{patterns(bank)[0]['id']}", {"state": "invalidated"})
    llm.on("Patterns", {"patterns": [{"ids": [1, 2, 3], "text": "This supplier tends to miss deadlines."}]})
    llm.requests.clear()
    bank.settle()
    assert llm.asked("Patterns")[0].data["patterns"][0]["status"] == "rejected" and not patterns(bank)


def test_a_correction_stands_as_it_grows_and_can_be_undone(bank, pattern):
    bank.patch(f"/memories/{pattern['id']}", {"text": "Kessler is often late."})
    deliver(bank, "flanges")
    assert [(each["text"], each["proof_count"]) for each in patterns(bank)] == [("Kessler is often late.", 4)]
    bank.post(f"/rulings/{bank.get('/rulings')['items'][0]['id']}/undo")
    assert [each["text"] for each in patterns(bank)] == [THREE] and len(current(bank)) == 5
