import json

import pytest

from memory.consolidation.conflicts import open_conflicts
from memory.consolidation.engines.local import comparing
from memory.inference.judges import Relation, contradicts
from memory.models import Conflict, Fact
from memory.queries.changes import successors_of
from tests.api import FACTS
from tests.beliefs import current, history, named

POLICY, CASUAL = {"authority": "policy"}, {"authority": "casual"}
RULE = "The stipend is 200 euros and claims go to the office."
NEW_AMOUNT = "The stipend is now 300 euros."


def only_conflict(bank):
    [conflict] = open_conflicts(bank.row)
    return f"/conflicts/{conflict.public_id}"


def test_a_newer_state_supersedes_and_the_belief_says_both(bank):
    bank.learn("Dana is a React enthusiast.", timestamp="2025-01-10")
    bank.learn("Dana has switched to Vue.", timestamp="2025-06-10")
    old, new = bank.observations()
    assert new["text"] == "Dana has switched to Vue (earlier: Dana is a React enthusiast)."
    assert (old["valid_until"], new["valid_until"]) == ("2025-06-10T00:00:00Z", None)
    assert named(bank.facts(), "React")["valid_until"] == old["valid_until"]
    assert bank.get(f"/memories/{old['id']}")["superseded_by"] == new["id"]
    assert [each["cause"] for each in history(bank, old)] == ["created", "superseded"]
    assert [each["quote"] for each in new["evidence"]] == ["Dana has switched to Vue.", old["text"]]
    assert new["proof_count"] == 1


def test_what_happened_later_wins_over_what_arrived_later(bank):
    bank.learn("Since October the depot is in Leeds instead.", timestamp="2025-11-05")
    bank.learn("In March the depot moved to York.", timestamp="2025-12-01")
    [now] = current(bank)
    assert now.index("Leeds") < now.index("earlier") < now.index("York")
    assert named(bank.observations(), "York")["valid_until"].startswith("2025-10-01")
    then = bank.recalled("Where is the depot?", as_of="2025-06-01")
    assert then and all("York" in text and "Leeds" not in text for text in then)


@pytest.mark.parametrize("in_one_batch", [False, True])
def test_a_state_that_comes_back_is_a_new_belief(bank, in_one_batch):
    for month, town in (("01", "Oslo"), ("04", "Lima"), ("09", "Oslo")):
        bank.retain(f"Ida lives in {town}.", timestamp=f"2025-{month}-01")
        if not in_one_batch:
            bank.settle()
    bank.settle()
    assert [(each["valid_until"] or "")[:7] for each in bank.observations()] == ["2025-04", "2025-09", ""]
    assert current(bank) == ["Ida lives in Oslo (earlier: Ida lives in Lima)."]
    assert bank.recalled("Ida", as_of="2025-05-01", types=FACTS) == ["Ida lives in Lima."]


def test_a_date_that_is_the_value_does_not_order_the_statements(bank):
    bank.learn("The audit is due on 20 March 2025.", timestamp="2025-04-01")
    bank.learn("The audit is due on 3 March 2025.", timestamp="2025-04-02")
    assert named(bank.observations(), "20 March")["valid_until"]


def test_the_older_state_holds_again_when_the_newer_is_withdrawn(bank):
    bank.learn("Ida lives in Oslo.", timestamp="2025-01-01")
    bank.learn("Ida lives in Lima.", timestamp="2025-04-01", document_id="d")
    bank.learn("The lift is broken.", document_id="d")
    assert current(bank) == ["Ida lives in Oslo.", "The lift is broken."]
    assert not named(bank.facts(), "Oslo")["valid_until"]


def test_the_same_attribute_under_other_titles_is_another_matter(bank):
    bank.learn("# Billing\n\nThe timeout is 30 seconds.", timestamp="2025-01-01")
    bank.learn("# Search\n\nThe timeout is 60 seconds.", "# Mail\n\nThe timeout is 30 seconds.")
    assert len(current(bank)) == 3
    bank.learn("# Search\n\nThe timeout is 90 seconds.")
    assert named(bank.observations(), "60 seconds")["valid_until"]


def test_a_rule_that_says_more_stands_behind_its_change_and_no_curator_is_asked(bank):
    bank.learn(RULE, timestamp="2025-01-01")
    bank.learn(NEW_AMOUNT, timestamp="2025-04-01")
    assert current(bank) == [RULE, NEW_AMOUNT]
    assert not open_conflicts(bank.row)
    assert bank.recalled("Where do stipend claims go?") == [NEW_AMOUNT, RULE]
    [successor] = successors_of(Fact.objects.all()).values()
    assert (successor.memory.text, successor.is_sure) == (NEW_AMOUNT, False)
    bank.learn(RULE, timestamp="2025-06-01")
    assert not successors_of(Fact.objects.filter(text=RULE))


def test_a_curator_is_asked_when_part_of_a_policy_changes(bank):
    bank.learn(RULE, timestamp="2025-01-01", metadata=POLICY)
    bank.learn(NEW_AMOUNT, timestamp="2025-04-01")
    assert current(bank) == [RULE, NEW_AMOUNT]
    assert only_conflict(bank)


def test_the_successor_of_an_old_state_is_the_one_that_holds_now(bank):
    for month, town in (("01", "Oslo"), ("04", "Lima"), ("09", "Cork")):
        bank.learn(f"Ida lives in {town}.", timestamp=f"2025-{month}-01")
    found = successors_of(Fact.objects.all()).values()
    assert [(each.memory.text[:17], each.is_sure) for each in found] == [("Ida lives in Cork", True)] * 2


@pytest.mark.parametrize(
    "pair",
    [
        ("Ida lives in Paris.", "Ida lives in France."),
        ("Ida lives in Oslo.", "Ida lived in Lima."),
        ("Ida lives in Oslo.", "Ida will move to Lima."),
        ("Ida lives in Oslo.", "Does Ida live in Lima?"),
        ("Ida works at Brightwell.", "Ida moved to Lima."),
        ("Ida keeps bees.", "Ida sold her bike."),
        ("Server 1 has 8 cores.", "Server 2 has 4 cores."),
    ],
)
def test_things_that_can_both_be_true_do_not_contradict(pair):
    assert not contradicts(*pair)


def chat(*lines):
    return json.dumps([{"role": "user", "content": line} for line in lines])


def test_a_move_ends_the_home_and_not_the_job(bank):
    bank.learn(
        chat("I live in Tucson and I work at Brightwell."), timestamp="2025-01-01", context="Chat with Ida"
    )
    bank.learn(chat("moved to Duluth last week, love it"), timestamp="2025-05-01", context="Chat with Ida")
    assert named(bank.facts(), "Tucson")["valid_until"]
    assert not named(bank.facts(), "Brightwell")["valid_until"]


def test_within_one_conversation_what_is_said_later_holds(bank):
    bank.learn(
        chat("the invoice upload is broken", "ok, the invoice upload works again"), context="Chat with Ida"
    )
    assert named(bank.facts(), "broken")["valid_until"]
    assert not named(bank.facts(), "works")["valid_until"] and not open_conflicts(bank.row)


def test_one_outing_does_not_end_another(bank):
    for day, words in (
        ("06-20", "we went to a street fair last week"),
        ("08-12", "went to a street fair on Friday"),
    ):
        bank.learn(chat(words), timestamp=f"2025-{day}", context="Chat with Ida")
    assert len(current(bank)) == 2 and not Conflict.objects.exists()


HANDBOOK = [
    "# Expenses\n\nThe limit is 40 euros a day. The limit is 90 euros a day abroad. Receipts are not needed.",
    "# Equipment\n\nThe limit is 900 euros. Receipts are needed.",
]


def test_a_handbook_outdates_nothing_in_itself_and_costs_no_judging(bank, monkeypatch):
    judged, judge = [], comparing.filter_pairs
    monkeypatch.setattr(comparing, "filter_pairs", lambda pairs: judged.extend(pairs) or judge(pairs))
    bank.learn(*HANDBOOK, timestamp="2025-01-01")
    assert len(current(bank)) == 5
    assert not Conflict.objects.exists() and not judged
    bank.learn("The equipment limit is now 1,200 euros.", timestamp="2025-01-02")
    assert [fact["text"] for fact in bank.facts() if fact["valid_until"]] == [
        "Equipment: The limit is 900 euros."
    ]


def test_a_remark_does_not_end_a_written_rule(bank):
    bank.learn(*HANDBOOK, timestamp="2025-01-01")
    bank.learn(
        chat("the equipment limit is now 1,200 euros"), timestamp="2025-02-01", context="Chat with Ida"
    )
    [successor] = successors_of(Fact.objects.filter(text__contains="900")).values()
    assert "1,200" in successor.memory.text and not successor.is_sure


def test_a_chat_remark_does_not_supersede_a_policy(bank):
    bank.learn("Refunds take 14 days.", timestamp="2025-01-01", metadata=POLICY)
    bank.learn("Refunds take 30 days.", timestamp="2025-06-01", metadata=CASUAL)
    assert len(current(bank)) == 2
    assert only_conflict(bank)
    bank.learn("Refunds take 30 days.", timestamp="2025-07-01", metadata=POLICY)
    assert current(bank) == ["Refunds take 30 days (earlier: Refunds take 14 days)."]
    assert not open_conflicts(bank.row)
    bank.learn("Refunds take 14 days.", timestamp="2025-08-01", metadata=CASUAL)
    assert not named(bank.observations(), "30 days")["valid_until"]


def test_a_chat_remark_does_not_reword_a_policy(bank):
    bank.learn("Staff may park in the yard.", metadata=POLICY)
    bank.learn("Staff may park in the yard on Sundays.", metadata=CASUAL)
    assert "Staff may park in the yard." in current(bank)


@pytest.mark.parametrize(
    ("keep", "left"), [("standing", ["14"]), ("contrary", ["30"]), ("both", ["14", "30"])]
)
def test_a_curator_settles_what_time_cannot_and_may_undo_it(bank, keep, left):
    bank.learn("Refunds take 14 days.", "Refunds take 30 days.", timestamp="unset")
    conflict = only_conflict(bank)
    assert bank.post(f"{conflict}/settle", {"keep": keep})["settled_by"] == "owner"
    assert bank.send("POST", f"{conflict}/settle", {"keep": keep}).status_code == 409
    bank.learn("Refunds take 14 days.", "Refunds take 30 days.")
    assert [text.split()[2] for text in current(bank)] == left
    assert not open_conflicts(bank.row)
    assert bank.post(f"{conflict}/undo")["settled_by"] is None
    [listed] = bank.get(f"/memories/{bank.observations()[0]['id']}/conflicts")["items"]
    assert listed["kept"] == "contrary"  # by then, time can tell


@pytest.mark.parametrize(
    ("older", "newer", "count"),
    [
        ("Ravi lives in New York City.", "Ravi lives in Rio de Janeiro.", 1),
        ("Ravi lives in Pune.", "Ravi lives in Leeds with his two children.", 1),
        ("Ravi speaks French.", "Ravi speaks Thai.", 2),
    ],
)
def test_another_value_in_the_same_words_is_a_change_where_only_one_can_hold(bank, older, newer, count):
    bank.learn(older, timestamp="2025-01-01T09:00:00Z")
    bank.learn(newer, timestamp="2025-06-01T09:00:00Z")
    assert len(current(bank)) == count


@pytest.mark.parametrize(("role", "is_doubted"), [("user", True), ("assistant", False)])
def test_only_a_person_casts_doubt_on_what_a_user_said(bank, monkeypatch, role, is_doubted):
    likely = comparing.Relation(changed=0.5, same=0, both=0.5)
    monkeypatch.setattr(comparing, "filter_pairs", lambda pairs: [0.0] * len(pairs))
    monkeypatch.setattr(comparing, "judge_filtered", lambda pairs: [likely] * len(pairs))
    bank.learn(chat("I am allergic to peanuts."), timestamp="2025-01-01")
    reply = [{"role": role, "content": "I have removed the peanuts from the shopping list."}]
    bank.learn(json.dumps(reply), timestamp="2025-02-01")
    assert len(current(bank)) == 2
    assert bool(successors_of(Fact.objects.filter(text__contains="allergic"))) == is_doubted


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Ida is epileptic and on lamotrigine.", "Ida has come off lamotrigine."),
        ("Ida: 52, welder at Kvaerner, living in Stord", "Ida: turned 53"),
    ],
)
def test_a_change_ends_only_its_own_part_of_a_list(bank, older, newer):
    bank.learn(older, timestamp="2025-01-01")
    bank.learn(newer, timestamp="2025-03-01")
    assert [each["valid_until"] for each in bank.observations()] == [None, None]
    assert not Conflict.objects.filter(is_partial=False)


@pytest.mark.parametrize(
    ("said", "is_ended"),
    [
        (["Ida: I'm off feb 9-13", "Per: We're moving the audit to April 21."], False),
        (["Ida: I'm off feb 9-13", "Per: We need Ida in the office all month."], True),
        (["Ida: I'm off feb 9-13", "Ida: I cancelled the leave."], True),
        (["Ida: I gave up codeine. I take naproxen."], False),
        (["Ida: I take codeine. Actually, I take naproxen."], True),
    ],
)
def test_the_judge_is_overruled_on_another_persons_plan_and_on_one_breath(bank, monkeypatch, said, is_ended):
    def all_changed(cases, ages):
        return [dict.fromkeys(case.neighbours, Relation(changed=1, same=0, both=0)) for case in cases]

    monkeypatch.setattr("memory.consolidation.engines.local.consolidate.relations_in", all_changed)
    for month, text in enumerate(said, 1):
        bank.learn(text, timestamp=f"2025-0{month}-01")
    assert sorted(bool(each["valid_until"]) for each in bank.observations()) == [False, is_ended]
